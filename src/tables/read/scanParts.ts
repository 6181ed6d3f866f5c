import type { FileBadRows } from '../../core/model/badRows.js';
import type { FileShape } from '../../core/model/profile.js';
import type { ReadSettings } from '../../core/model/tableSettings.js';
import type { Duck } from '../duck.js';
import { withoutPathColumns } from '../spec/readSettings.js';
import { Catalog } from './catalog.js';
import { CsvReader } from './csv.js';
import { Expansion } from './expansion.js';
import { readJson } from './json.js';
import { JsonScan } from './jsonScan.js';
import { ParquetReader } from './parquet.js';
import { pathValuesOf, withPathCells } from './pathColumns.js';
import type { ReadContext } from './readContext.js';
import type { LocalFile, ReadTarget } from './rows.js';
import { Stage } from './stage.js';
import { TypedScans } from './typedScans.js';
import type { Part } from './unpack.js';
import { shapeOfMembers, type ReadMember } from './zipMembers.js';

/** What a caller who knows the object's history lets pass. */
export interface Leniency {
  /** Whether an earlier delivery had a column of this name. Unset, each file must have every listed column. */
  hasHad?: (name: string) => boolean;
  /** Gets every file, if any has bad rows. Unless it throws, those are left out. Unset, `MaxBadRows` applies to all files together. */
  onBadRows?: (files: readonly FileBadRows[]) => void;
}

export interface ReadRequest extends Leniency {
  duck: Duck;
  settings: ReadSettings;
  files: readonly LocalFile[];
  target: ReadTarget;
  deliveredMs: number;
}

interface Scanned {
  context: ReadContext;
  typed: TypedScans;
  parquet: ParquetReader;
  /** By the position of the landed file. */
  shapes: FileShape[];
}

function withPath(shape: FileShape, fromPath: string[]): FileShape {
  const { columns, inEveryRecord } = shape;
  if (fromPath.length === 0 || columns.length === 0) return shape;
  return { ...shape, fromPath, columns: [...columns, ...fromPath], inEveryRecord: inEveryRecord?.concat(fromPath) };
}

/** Gives each part to its reader. With `direct`, DuckDB parses the CSV and JSON that it can. That is fast, but gives neither the line nor the text of a row. */
export async function scanParts(request: ReadRequest, parts: readonly Part[], direct: boolean): Promise<Scanned> {
  const { duck, settings, files, target, deliveredMs } = request;
  const ofFiles = files.map((file) => pathValuesOf(file, settings));
  const stage = new Stage(duck.scratch, !direct);
  const catalog = new Catalog(settings, target.fields, request.hasHad);
  const ofLanded: Expansion[] = [];
  const context: ReadContext = {
    duck,
    settings: withoutPathColumns(settings),
    parts,
    expansions: parts.map((part) => (ofLanded[part.landed] ??= new Expansion(part, part.landedBytes))),
    catalog,
    stage,
    deliveredMs,
    skippedDataRows: 0,
    mayGroupWithPoints: new Set(),
    sheets: new Map(),
  };
  const csv = new CsvReader(context, direct);
  const json = direct ? new JsonScan(duck.scratch) : undefined;
  const parquet = new ParquetReader(context);
  const members = files.map((): (ReadMember & { file: Part })[] => []);
  // The readers of XML and workbooks take long to import, and most loads need neither.
  for (const part of parts) {
    if (part.format === 'json') await readJson(context, part, json);
    else if (part.format === 'xml') await (await import('./xml.js')).readXml(context, part);
    else if (part.format === 'xlsx') await (await import('./excel/readWorkbook.js')).readWorkbook(context, part);
    else await { csv, parquet }[part.format].add(part);
    if (part.blankFormat) catalog.shapeOf(part).blankFormat = part.blankFormat;
    members[part.landed]?.push({ file: part, shape: catalog.shapeOf(part) });
  }
  catalog.refuseUnknownColumns();
  const ownShapes = files.map((file, position) => {
    const read = members[position] ?? [];
    return read.length === 1 && read[0] ? read[0].shape : shapeOfMembers(file, read, settings);
  });
  // To keep the last row of a key, the members of a file must be read in order.
  const hasKeys = target.keys.length > 0 || settings.columns.some(({ isPrimaryKey }) => isPrimaryKey);
  const isInOrder = (read: (typeof members)[number]) =>
    read.length === 1 || csv.sharesScan(read.flatMap(({ file, shape }) => (shape.columns.length > 0 ? file : [])));
  if (direct && hasKeys && !members.every(isInOrder)) return scanParts(request, parts, false);

  const staged = stage.finish();
  const ownScans = [...csv.scans, ...(json?.scans ?? []), ...parquet.scans, ...(staged.rows ? [staged] : [])];
  const pathColumns = catalog.columns.length > 0 ? catalog.addPathColumns() : [];
  const scans = withPathCells(
    ownScans,
    pathColumns,
    parts.map(({ landed }) => ofFiles[landed] ?? {}),
  );
  const fromPath = pathColumns.map(({ name }) => name);
  const shapes = ownShapes.map((shape) => withPath(shape, fromPath));
  return { context, typed: new TypedScans(context, scans, target), parquet, shapes };
}
