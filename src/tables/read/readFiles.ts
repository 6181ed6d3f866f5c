import { LoadError } from '../../core/model/loads.js';
import { FILE_TYPES, type FileType, type ReadSettings } from '../../core/model/tableSettings.js';
import { isResourceError, type Duck } from '../duck.js';
import { Catalog } from './catalog.js';
import { CsvReader } from './csv.js';
import { describeInvalidValue, describeNullDates, type NullDates } from './invalidValues.js';
import { readJson } from './json.js';
import { fileError } from './messages.js';
import { ParquetReader } from './parquet.js';
import type { ReadContext } from './readContext.js';
import { INVALID_VALUE_MARKER, Relation } from './relation.js';
import type { LocalFile, ReadCounts, Rows } from './rows.js';
import { Stage } from './stage.js';
import { readXml } from './xml.js';

const EXTENSIONS: [FileType, RegExp][] = [
  ['csv', /\.(csv|tsv|psv|txt|dat)(\.gz)?$/i],
  ['json', /\.(json|jsonl|ndjson)(\.gz)?$/i],
  ['xml', /\.xml(\.gz)?$/i],
  ['parquet', /\.(parquet|parq)$/i],
];

/** Each example costs a scan, and the message lists no more than this. */
const MAX_DATE_EXAMPLES = 5;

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
async function prepare(duck: Duck, settings: ReadSettings, files: readonly LocalFile[], direct: boolean) {
  const stage = new Stage(duck.scratch);
  const context: ReadContext = {
    duck,
    settings,
    catalog: new Catalog(settings),
    stage,
    droppedAsCorrupt: 0,
    warnings: [],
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
  return { context, relation: new Relation(context, scans), parquet, hasLineNumbers: scans.every(({ line }) => line) };
}

async function countsOf(context: ReadContext, relation: Relation, files: readonly LocalFile[]): Promise<ReadCounts> {
  const { read, nullKeys, nullDates } = await relation.counts();
  const found: NullDates[] = [];
  for (const [column, amount] of nullDates) {
    const invalid = found.length < MAX_DATE_EXAMPLES ? await relation.firstInvalidValue([column]) : undefined;
    const example = invalid && { text: invalid.text, file: files[invalid.file]?.name ?? '' };
    found.push({ column: column.name, amount, example });
  }
  const { droppedAsCorrupt, warnings, settings } = context;
  return {
    read: read + droppedAsCorrupt,
    droppedForNullKey: nullKeys,
    droppedAsCorrupt,
    ...(found.length > 0 && { nullDates: describeNullDates(found, settings) }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/**
 * Reads the files as one relation. `consume` must scan all of `rows.sql` exactly once, with no filter, because rows are
 * counted during that scan. It may be called again after it fails, and must then start from the beginning.
 */
export async function readFiles<T>(
  duck: Duck,
  settings: ReadSettings,
  files: readonly LocalFile[],
  consume: (rows: Rows) => Promise<T>,
): Promise<{ result: T; counts: ReadCounts }> {
  async function attempt(direct: boolean): Promise<{ result: T; counts: ReadCounts }> {
    const { context, relation, parquet, hasLineNumbers } = await prepare(duck, settings, files, direct);
    const fileColumns = files.map((_, at) => [...(context.catalog.ofFile.get(at) ?? [])].map(({ name }) => name));
    const rows = { ...(await relation.open()), fileColumns };
    try {
      return { result: await consume(rows), counts: await countsOf(context, relation, files) };
    } catch (error) {
      if (error instanceof LoadError || duck.signal?.aborted || isResourceError(error)) throw error;
      if (!hasLineNumbers) return attempt(false);
      if (!String(error).includes(INVALID_VALUE_MARKER)) await parquet.refuseDamaged();
      const invalid = await relation.firstInvalidValue(
        context.catalog.listed.filter((column) => relation.isStrict(column)),
      );
      const file = invalid && files[invalid.file];
      if (!file) throw error;
      const unit = typeOf(file, settings) === 'parquet' ? 'row' : 'line';
      throw fileError(file, Number(invalid.line), describeInvalidValue(invalid, settings), unit);
    }
  }
  return attempt(true);
}
