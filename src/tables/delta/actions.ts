import { unescape } from 'node:querystring';
import * as z from 'zod';

const texts = z.record(z.string(), z.string().nullable());

const protocol = z.object({
  minReaderVersion: z.number(),
  minWriterVersion: z.number(),
  readerFeatures: z.array(z.string()).nullish(),
  writerFeatures: z.array(z.string()).nullish(),
});

const metaData = z.object({
  id: z.string(),
  name: z.string().nullish(),
  description: z.string().nullish(),
  format: z.object({ provider: z.string(), options: texts.nullish() }),
  schemaString: z.string(),
  partitionColumns: z.array(z.string()),
  configuration: texts.nullish(),
  createdTime: z.number().nullish(),
});

const deletionVector = z.object({
  /** `u` for a file in the table's folder, `p` for an absolute path, and `i` for a vector in the log. */
  storageType: z.string(),
  pathOrInlineDv: z.string(),
  offset: z.number().nullish(),
  sizeInBytes: z.number(),
  cardinality: z.number(),
});

const add = z.object({
  path: z.string(),
  partitionValues: texts,
  size: z.number(),
  modificationTime: z.number(),
  dataChange: z.boolean(),
  stats: z.string().nullish(),
  tags: texts.nullish(),
  deletionVector: deletionVector.nullish(),
});

const remove = z.object({
  path: z.string(),
  deletionTimestamp: z.number().nullish(),
  dataChange: z.boolean(),
  extendedFileMetadata: z.boolean().nullish(),
  partitionValues: texts.nullish(),
  size: z.number().nullish(),
  deletionVector: deletionVector.nullish(),
});

const txn = z.object({ appId: z.string(), version: z.number(), lastUpdated: z.number().nullish() });

/**
 * A line of a commit, or a row of a checkpoint. The Delta protocol tells readers to ignore unknown actions and fields.
 */
export const ACTION = z.object({
  protocol: protocol.nullish(),
  metaData: metaData.nullish(),
  add: add.nullish(),
  remove: remove.nullish(),
  cdc: add.pick({ path: true, partitionValues: true, size: true, dataChange: true }).nullish(),
  txn: txn.nullish(),
  sidecar: z.object({ path: z.string() }).nullish(),
  // It may be any JSON.
  commitInfo: z.record(z.string(), z.unknown()).nullish().catch(undefined),
});

export type DeltaAction = z.infer<typeof ACTION>;
export type Protocol = z.infer<typeof protocol>;
export type Metadata = z.infer<typeof metaData>;
export type DataFile = z.infer<typeof add>;
export type Tombstone = z.infer<typeof remove>;
export type Txn = z.infer<typeof txn>;
export type DeletionVector = z.infer<typeof deletionVector>;

const TEXTS = 'MAP(VARCHAR, VARCHAR)';
const VECTOR =
  'STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INTEGER, sizeInBytes INTEGER, cardinality BIGINT)';

/** The same actions, as the columns of a checkpoint. */
export const CHECKPOINT_COLUMNS = Object.entries({
  txn: 'appId VARCHAR, version BIGINT, lastUpdated BIGINT',
  add: `path VARCHAR, partitionValues ${TEXTS}, size BIGINT, modificationTime BIGINT, dataChange BOOLEAN,
    stats VARCHAR, tags ${TEXTS}, deletionVector ${VECTOR}`,
  remove: `path VARCHAR, deletionTimestamp BIGINT, dataChange BOOLEAN, extendedFileMetadata BOOLEAN,
    partitionValues ${TEXTS}, size BIGINT, deletionVector ${VECTOR}`,
  metaData: `id VARCHAR, name VARCHAR, description VARCHAR, format STRUCT(provider VARCHAR, options ${TEXTS}),
    schemaString VARCHAR, partitionColumns VARCHAR[], configuration ${TEXTS}, createdTime BIGINT`,
  protocol: 'minReaderVersion INTEGER, minWriterVersion INTEGER, readerFeatures VARCHAR[], writerFeatures VARCHAR[]',
}).map(([name, fields]) => ({ name, type: `STRUCT(${fields})` }));

/** A V2 checkpoint may keep its files in other Parquet files. */
export const SIDECAR_COLUMN = { name: 'sidecar', type: 'STRUCT(path VARCHAR)' };

/** The same data file with another deletion vector is another file of the table. */
export const fileKey = ({ path, deletionVector: vector }: Pick<DataFile, 'path' | 'deletionVector'>): string =>
  decodePath(path) + (vector ? `\0${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : '');

/** The details are optional, and deltalake cannot read a tombstone that has a null among its partition values. */
export function tombstoneOf(file: Omit<Tombstone, 'dataChange'>, dataChange: boolean): Tombstone {
  const { path, deletionTimestamp, partitionValues, size, deletionVector } = file;
  const isDetailed = typeof size === 'number' && partitionValues && !Object.values(partitionValues).includes(null);
  return {
    path,
    deletionTimestamp,
    dataChange,
    ...(isDetailed && { extendedFileMetadata: true, partitionValues, size }),
    ...(deletionVector && { deletionVector }),
  };
}

export const asLines = (actions: readonly DeltaAction[]): Buffer =>
  Buffer.from(actions.map((action) => `${JSON.stringify(action)}\n`).join(''));

/** A path in the log is a URI, so the escapes in a partition folder's name are escaped again. */
export const encodePath = (path: string): string =>
  encodeURIComponent(path).replaceAll('%2F', '/').replaceAll('%3D', '=');

export const decodePath = (path: string): string => unescape(path);
