import type { FileBadRows } from '../core/model/badRows.js';
import { LoadError, QuarantineError } from '../core/model/loads.js';
import type { Preview } from '../core/model/preview.js';
import { showCells } from '../core/util/cells.js';
import { sum } from '../core/util/statistics.js';
import { listSome, quoteValue } from '../core/util/text.js';
import type { RowSource } from './change.js';
import { DeltaLog } from './delta/log.js';
import { Snapshot } from './delta/snapshot.js';
import { deltaTypeOf, typeName } from './delta/types.js';
import { quoteName, type Duck } from './duck.js';
import { nullDates, rowsDropped } from './findings.js';
import { withLakehouse, type Lakehouse } from './lakehouse.js';
import { reviewedLoad, type FilesLoad } from './loader.js';
import type { ReadCounts, Rows } from './read/rows.js';
import type { Leniency } from './read/scanParts.js';
import { planAndReview } from './review.js';
import { ORIGIN_COLUMNS } from './sourceFiles.js';

const FIRST_ROWS = 10;
const CELL_LENGTH = 200;

/** What a load has seen, also if it then fails. */
interface Seen {
  rows?: Rows;
  counts?: ReadCounts;
  badRows: readonly FileBadRows[];
}

const watching = (source: RowSource, seen: Seen): RowSource => ({
  ...source,
  async read(target, consume) {
    if (target.needsPlaces) return source.read(target, consume);
    const read = await source.read(target, (rows) => consume((seen.rows = rows)));
    seen.counts = read.counts;
    return read;
  },
});

function problemsIn(error: unknown): string[] {
  if (error instanceof LoadError) return [error.messageWithCells];
  if (!(error instanceof QuarantineError)) throw error;
  const evidence = error.marked.flatMap((verdict) => verdict.evidence);
  return evidence.map(({ check = '', message, badRows }) =>
    badRows === undefined
      ? `${check}: ${showCells(message)}`
      : `${check}: ${badRows} is more than MaxBadRows allows. Correct the file or the settings, or approve the delivery.`,
  );
}

async function firstRows(duck: Duck, sql: string, names: readonly string[]): Promise<Preview['rows']> {
  await duck.run('SET preserve_insertion_order = true');
  const cells = names.map((name) => `left(${quoteName(name)}::VARCHAR, ${CELL_LENGTH})`);
  const rows = await duck.all<{ cells: (string | null)[] }>(
    `SELECT [${cells.join()}] AS cells FROM (${sql}) LIMIT ${FIRST_ROWS}`,
  );
  return rows.map((row) => row.cells);
}

async function tryLoad(to: Lakehouse, snapshot: Snapshot, request: FilesLoad, leniency?: Leniency) {
  const seen: Seen = { badRows: [] };
  const load = reviewedLoad(to, request, { ...leniency, onBadRows: (files) => (seen.badRows = files) });
  try {
    const { change, findings } = await planAndReview(to, snapshot, {
      ...load,
      rowSource: watching(load.rowSource, seen),
    });
    // Bad rows are listed by themselves.
    return {
      seen,
      findings: { ...findings, rowsDropped: rowsDropped([{ ...change.counts, badRows: undefined }], '') },
    };
  } catch (error) {
    return { seen, error, problems: problemsIn(error) };
  }
}

/** A load, up to where it would upload. Without `hasTable` it starts from an empty table, and never uses the lakehouse. */
export function previewFiles(
  request: FilesLoad,
  { hasTable, hasHad }: { hasTable: boolean } & Leniency,
): Promise<Preview> {
  const { lakehouse, table, signal } = request;
  return withLakehouse(lakehouse, { signal, memoryMB: table.memoryMB }, async (to) => {
    const folder = `Tables/${table.name}`;
    const snapshot = hasTable ? await new DeltaLog(to, folder).snapshot() : new Snapshot(folder);
    const first = await tryLoad(to, snapshot, request, { hasHad });
    // A column that is missing must not hide what is wrong with the others.
    const isMissing = first.error instanceof LoadError && first.error.columns && !first.seen.rows;
    const last = isMissing ? await tryLoad(to, snapshot, request, { hasHad: () => true }) : first;
    const { rows, counts, badRows } = last.seen;

    const files = request.files.map(({ name }) => name);
    const columns = rows?.columns.filter(({ name }) => !ORIGIN_COLUMNS.includes(name)) ?? [];
    const unlisted = [...new Set(rows?.shapes.flatMap((shape) => shape.unlisted ?? []))];
    const notes = [
      counts && nullDates(counts, files),
      last.findings?.schemaChanged,
      last.findings?.columnsMissing,
      last.findings?.rowsDropped,
      unlisted.length > 0 && `Columns does not list ${listSome(unlisted, quoteValue)}, so that is not loaded.`,
    ];
    return {
      files,
      wouldLoad: !first.problems,
      columns: columns.map(({ name, type }) => ({ name, type: typeName(deltaTypeOf(type)) })),
      rows:
        rows && counts && columns.length > 0
          ? await firstRows(
              to.duck,
              rows.sql,
              columns.map(({ name }) => name),
            )
          : [],
      goodRows: counts && counts.read - sum(badRows.map(({ counted, dropped }) => counted + dropped)),
      badRows: badRows.flatMap(({ name: file, groups }) =>
        groups.map(({ column, reason, rows, examples, explanation }) => ({
          file,
          column,
          reason,
          rows,
          examples,
          advice: explanation && showCells(explanation.marked),
        })),
      ),
      problems: [...new Set([...(first.problems ?? []), ...(last.problems ?? [])])],
      notes: notes.flatMap((note) => (note ? showCells(note) : [])),
    };
  });
}
