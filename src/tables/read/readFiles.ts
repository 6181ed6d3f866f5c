import { LoadError } from '../../core/model/loads.js';
import { FILE_TYPES, type FileType, type ReadSettings } from '../../core/model/tableSettings.js';
import { isResourceError, type Duck } from '../duck.js';
import { columnKey } from '../spec/readSettings.js';
import { Catalog } from './catalog.js';
import { CsvReader } from './csv.js';
import { dateMisfits, firstInvalidValue, unsettledPoint, type FoundValue } from './findValues.js';
import { describeInvalidValue, describeUnsettledPoint } from './invalidValues.js';
import { readJson } from './json.js';
import { fileError } from './messages.js';
import { ParquetReader } from './parquet.js';
import type { ReadContext } from './readContext.js';
import { Relation, STOPS, type Allowances } from './relation.js';
import { RESCUED, type LocalFile, type ReadCounts, type ReadTarget, type Rows } from './rows.js';
import { Stage } from './stage.js';
import { TypedScans } from './typedScans.js';
import { readXml } from './xml.js';

const EXTENSIONS: [FileType, RegExp][] = [
  ['csv', /\.(csv|tsv|psv|txt|dat)(\.gz)?$/i],
  ['json', /\.(json|jsonl|ndjson)(\.gz)?$/i],
  ['xml', /\.xml(\.gz)?$/i],
  ['parquet', /\.(parquet|parq)$/i],
];

interface ReadRequest {
  duck: Duck;
  settings: ReadSettings;
  files: readonly LocalFile[];
  target: ReadTarget;
  deliveredMs: number;
}

function typeOf(file: LocalFile, { fileType }: ReadSettings): FileType {
  const type = fileType ?? EXTENSIONS.find(([, extension]) => extension.test(file.name))?.[0];
  if (!type)
    throw fileError(
      file,
      undefined,
      `Its type cannot be detected from its name. Set FileType: ${FILE_TYPES.slice(0, -1).join(', ')} or ${FILE_TYPES.at(-1) ?? ''}.`,
    );
  return type;
}

/** With `direct`, DuckDB parses the CSV files that it can. That is fast, but gives no line numbers. */
async function prepare({ duck, settings, files, target, deliveredMs }: ReadRequest, direct: boolean) {
  const stage = new Stage(duck.scratch);
  const catalog = new Catalog(settings, target.fields);
  const context: ReadContext = {
    duck,
    settings,
    catalog,
    stage,
    deliveredMs,
    droppedAsCorrupt: 0,
    skippedDataRows: 0,
    mayGroupWithPoints: new Set(),
  };
  const csv = new CsvReader(context, direct);
  const parquet = new ParquetReader(context);
  for (const [position, local] of files.entries()) {
    const file = { ...local, position };
    const type = typeOf(file, settings);
    if (type === 'json') await readJson(context, file);
    else if (type === 'xml') await readXml(context, file);
    else await { csv, parquet }[type].add(file);
  }
  const staged = await stage.finish();
  const scans = [...csv.scans, ...parquet.scans, ...(staged.rows ? [staged] : [])];
  return { context, typed: new TypedScans(context, scans, target.keys), parquet };
}

function valueError({ files, settings }: ReadRequest, { file: position, line }: FoundValue, cause: string): LoadError {
  const file = files[position] ?? { name: '', path: '' };
  return fileError(file, line ? Number(line) : undefined, cause, typeOf(file, settings) === 'parquet' ? 'row' : 'line');
}

/**
 * Reads the files as one relation. `consume` must scan all of `rows.sql` exactly once, with no filter, because rows are
 * counted during that scan. It may be called again after it fails, and must then start from the beginning.
 */
export async function readFiles<T>(
  request: ReadRequest,
  consume: (rows: Rows) => Promise<T>,
): Promise<{ result: T; counts: ReadCounts }> {
  const { duck, files, target } = request;
  const hasRescued = target.fields.some(({ name }) => columnKey(name) === RESCUED);
  const allowances: Allowances = {};
  let { context, typed, parquet } = await prepare(request, true);
  for (;;) {
    const relation = new Relation(context, typed, allowances);
    const shapes = files.map((_, position) => context.catalog.shapeOf({ position }));
    const rows = { ...(await relation.open(hasRescued)), shapes };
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
        if (unsettled) throw valueError(request, unsettled, describeUnsettledPoint(unsettled));
        if (unsettled === null) ({ context, typed, parquet } = await prepare(request, false));
        else allowances.trustsPoints = true;
      } else if (!hasLineNumbers) ({ context, typed, parquet } = await prepare(request, false));
      else {
        if (!stoppedAt('invalidValue')) await parquet.refuseDamaged();
        const invalid = await firstInvalidValue(context, typed);
        throw invalid ? valueError(request, invalid, describeInvalidValue(invalid)) : error;
      }
    }
  }
}
