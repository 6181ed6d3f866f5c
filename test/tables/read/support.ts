import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { LoadError } from '../../../src/core/model/loads.js';
import type { ReadSettings } from '../../../src/core/model/tableSettings.js';
import { openDuck, quoteName, quoteText } from '../../../src/tables/duck.js';
import { unpack } from '../../../src/tables/read/unpack.js';
import { readFiles } from '../../../src/tables/read/readFiles.js';
import type { ReadTarget } from '../../../src/tables/read/rows.js';
import { parseColumnType } from '../../../src/tables/spec/columnTypes.js';
import { DEFAULT_READ_SETTINGS } from '../../../src/tables/spec/readSettings.js';

/** `parquet` is a query. Its result is written to the file. */
export type Files = Record<string, string | Uint8Array | { parquet: string }>;

const scratch = mkdtempSync(join(tmpdir(), 'landfall-'));
export const duck = openDuck(scratch);
afterAll(() => {
  duck.close();
  rmSync(scratch, { recursive: true });
});

/** `*id:int` is a key of that type. */
export const columns = (...specs: string[]) =>
  specs.map((spec) => {
    const [source, type] = spec.replace(/^\*/, '').split(':');
    return { source, type: type ? parseColumnType(type) : undefined, isPrimaryKey: spec.startsWith('*') };
  });

let folders = 0;

/** Reads the files as a load does. `rows` holds every value as text. */
export async function read(files: Files, settings: Partial<ReadSettings> = {}, target: Partial<ReadTarget> = {}) {
  const folder = join(scratch, `day=${folders++}`);
  mkdirSync(folder);
  const local = Object.keys(files).map((name) => ({ name, path: join(folder, name.replaceAll('/', '-').slice(-200)) }));
  for (const { name, path } of local) {
    const content = files[name];
    if (typeof content === 'string' || content instanceof Uint8Array) writeFileSync(path, content);
    else await duck.run(`COPY (${content.parquet}) TO ${quoteText(path)} (FORMAT parquet)`);
  }
  let scans = 0;
  const request = {
    duck,
    settings: { ...DEFAULT_READ_SETTINGS, ...settings },
    files: local,
    target: { fields: [], keys: [], ...target },
    deliveredMs: Date.parse('2026-03-02T06:00Z'),
  };
  const { result, counts } = await readFiles(request, await unpack(duck, request.settings, local), async (rows) => {
    scans++;
    await duck.run(
      `CREATE OR REPLACE TABLE loaded AS SELECT COLUMNS(lambda name: name <> '_landfall_place') FROM (${rows.sql})`,
    );
    return rows;
  });
  const described = await duck.all<Record<string, string>>('DESCRIBE SELECT * FROM loaded');
  expect(described.slice(0, -1).map(({ column_name: name, column_type: type }) => ({ name, type }))).toEqual(
    result.columns,
  );
  const cells = result.columns.map(({ name }) => `${quoteName(name)}::VARCHAR`);
  const stored = await duck.all<{ file: number; cells: (string | null)[] }>(
    `SELECT _landfall_file AS file, [${cells.join()}] AS cells FROM loaded ORDER BY _landfall_file, rowid`,
  );
  const droppedFor = (word: string) =>
    (counts.badRows?.files ?? [])
      .flatMap(({ groups }) => groups)
      .reduce((total, { reason, rows }) => total + (reason.includes(word) ? rows : 0), 0);
  return {
    names: result.columns.map(({ name }) => name),
    types: result.columns.map(({ type }) => type),
    rows: stored.map((row) => row.cells),
    files: stored.map((row) => row.file),
    fileColumns: result.shapes.map((shape) => shape.columns),
    shapes: result.shapes,
    counts: { ...counts, droppedForNullKey: droppedFor('key'), droppedAsCorrupt: droppedFor('corrupt') },
    scans,
  };
}

/** The message with which the files are refused. */
export async function loadErrorMessage(
  files: Files,
  settings: Partial<ReadSettings> = {},
  target: Partial<ReadTarget> = {},
): Promise<string> {
  const outcome = await read(files, settings, target).catch((error) => error);
  expect(outcome).toBeInstanceOf(LoadError);
  return outcome.messageWithCells;
}
