import { LoadError } from '../../core/model/loads.js';
import { isResourceError } from '../duck.js';
import { columnKey } from '../spec/readSettings.js';
import { dateMisfits, firstInvalidValue, unsettledPoint, type FoundValue } from './findValues.js';
import { describeInvalidValue, describeUnsettledPoint } from './invalidValues.js';
import { fileError } from './messages.js';
import type { ReadContext } from './readContext.js';
import { Relation, STOPS, type Allowances } from './relation.js';
import { LINES_PER_SHEET, RESCUED, type LocalFile, type ReadCounts, type Rows } from './rows.js';
import { scanParts, type ReadRequest } from './scanParts.js';
import { unpack, type Part } from './unpack.js';

function valueError(
  { sheets }: ReadContext,
  parts: readonly Part[],
  { file, line, cell }: FoundValue,
  cause: string,
): LoadError {
  const part = parts[file];
  if (!part || cell.column.pathGroup !== undefined)
    return fileError({ name: part?.name ?? '', path: '' }, undefined, cause);
  return fileError(
    { ...part, sheet: sheets.get(file)?.names[Math.floor(Number(line ?? 0) / LINES_PER_SHEET)] },
    line ? Number(line) % LINES_PER_SHEET : undefined,
    cause,
    part.format === 'parquet' ? 'row' : undefined,
  );
}

function contentsOf({ sheets }: ReadContext, parts: readonly Part[]): LocalFile[][] {
  const contents: LocalFile[][] = [];
  for (const part of parts)
    (contents[part.landed] ??= []).push({ ...part, path: sheets.get(part.position)?.textPath ?? part.path });
  return contents;
}

/**
 * Reads the files as one relation. `consume` must scan all of `rows.sql` exactly once, with no filter, because rows are
 * counted during that scan. It may be called again after it fails, and must then start from the beginning.
 */
export async function readFiles<T>(
  request: ReadRequest,
  consume: (rows: Rows) => Promise<T>,
): Promise<{ result: T; counts: ReadCounts }> {
  const { duck, settings, files, target } = request;
  const parts = await unpack(duck, settings, files);
  const hasRescued = target.fields.some(({ name }) => columnKey(name) === RESCUED);
  const allowances: Allowances = {};
  let { context, typed, parquet, shapes } = await scanParts(request, parts, true);
  for (;;) {
    const relation = new Relation(context, typed, allowances);
    const rows = { ...(await relation.open(hasRescued)), shapes, contents: contentsOf(context, parts) };
    try {
      const result = await consume(rows);
      const { read, nullKeys } = await relation.counts();
      const { droppedAsCorrupt } = context;
      const counts: ReadCounts = { read: read + droppedAsCorrupt, droppedForNullKey: nullKeys, droppedAsCorrupt };
      if (context.skippedDataRows > 0) counts.skippedDataRows = context.skippedDataRows;
      if (allowances.rescuesDates) counts.dates = await dateMisfits(context, typed);
      return { result, counts };
    } catch (error) {
      if (error instanceof LoadError || duck.signal?.aborted || isResourceError(error)) throw error;
      const stoppedAt = (reason: keyof typeof STOPS) => String(error).split('\n', 1)[0]?.includes(STOPS[reason]);
      const hasLineNumbers = typed.scans.every(({ line }) => line);
      if (stoppedAt('strayDate')) allowances.rescuesDates = true;
      else if (stoppedAt('pointOrThousands')) {
        // The search fails on a file that DuckDB cannot parse, and the slower parser then takes over.
        const unsettled = await unsettledPoint(context, typed).catch((cause: unknown) => {
          if (hasLineNumbers) throw cause;
          return null;
        });
        if (unsettled) throw valueError(context, parts, unsettled, describeUnsettledPoint(unsettled));
        if (unsettled === null) ({ context, typed, parquet, shapes } = await scanParts(request, parts, false));
        else allowances.trustsPoints = true;
      } else if (!hasLineNumbers) ({ context, typed, parquet, shapes } = await scanParts(request, parts, false));
      else {
        if (!stoppedAt('invalidValue')) await parquet.refuseDamaged();
        const invalid = await firstInvalidValue(context, typed);
        throw invalid ? valueError(context, parts, invalid, describeInvalidValue(invalid)) : error;
      }
    }
  }
}
