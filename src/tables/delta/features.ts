import { LoadError } from '../../core/model/loads.js';
import type { Protocol } from './actions.js';
import type { Snapshot } from './snapshot.js';
import { hasLocalTimes, type Field } from './types.js';

// Which tables Landfall can read and write, by the names of their Delta table features.

/** Below reader 3 and writer 7, a version stands for these features and for those of the versions before it. */
const READER_VERSIONS = [[], ['columnMapping']];
const WRITER_VERSIONS = [
  [],
  ['appendOnly', 'invariants'],
  ['checkConstraints'],
  ['changeDataFeed', 'generatedColumns'],
  ['columnMapping'],
  ['identityColumns'],
];

/** A column of the type `variant` is refused, but writers list the feature in tables that have none. */
const READ_AND_WRITTEN = ['deletionVectors', 'timestampNtz', 'vacuumProtocolCheck', 'variantType'];
const READ = [...READ_AND_WRITTEN, 'columnMapping', 'v2Checkpoint'];
const WRITTEN = [...READ_AND_WRITTEN, 'appendOnly', 'changeDataFeed'];

const columnWith = (key: string) => (table: Snapshot) =>
  table.fields.find((field) => JSON.stringify(field).includes(`"${key}":`))?.name;

/** These ask nothing of a writer until the table uses them. Each returns what uses it. */
const WRITTEN_IF_UNUSED = new Map<string, (table: Snapshot) => string | undefined>(
  Object.entries({
    invariants: columnWith('delta.invariants'),
    generatedColumns: columnWith('delta.generationExpression'),
    identityColumns: columnWith('delta.identity.start'),
    checkConstraints: ({ metadata }) =>
      Object.keys(metadata?.configuration ?? {}).find((key) => /^delta\.constraints\./i.test(key)),
    columnMapping: (table) => table.columnMapping && 'delta.columnMapping.mode',
  }),
);

function featuresOf(role: string, versions: string[][], version = 1, listed?: string[] | null): string[] {
  if (version > versions.length + 1) return [`${role} version ${version}`];
  return version > versions.length ? (listed ?? []) : versions.slice(0, version).flat();
}

const readerFeatures = ({ protocol }: Snapshot) =>
  featuresOf('reader', READER_VERSIONS, protocol?.minReaderVersion, protocol?.readerFeatures);

export const hasFeature = (table: Snapshot, feature: string): boolean => readerFeatures(table).includes(feature);

/** The lowest protocol for a new table, which the most programs can read. */
export const protocolFor = (fields: readonly Field[]): Protocol =>
  fields.some(({ type }) => hasLocalTimes(type))
    ? { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: ['timestampNtz'], writerFeatures: ['timestampNtz'] }
    : { minReaderVersion: 1, minWriterVersion: 2 };

function refuse({ folder }: Snapshot, verb: string, features: readonly string[]): void {
  if (features.length === 0) return;
  throw new LoadError(
    `${folder} uses ${features.join(' and ')}, so Landfall cannot ${verb} it. Use another table, or use Spark for this one.`,
  );
}

export function requireReadable(table: Snapshot): void {
  refuse(
    table,
    'read',
    readerFeatures(table).filter((feature) => !READ.includes(feature)),
  );
}

export function requireWritable(table: Snapshot): void {
  const { protocol, fields } = table;
  const listed = featuresOf('writer', WRITER_VERSIONS, protocol?.minWriterVersion, protocol?.writerFeatures);
  const features = [...new Set([...readerFeatures(table), ...listed])].flatMap((feature) => {
    const findUse = WRITTEN_IF_UNUSED.get(feature);
    if (!findUse) return WRITTEN.includes(feature) ? [] : feature;
    const use = findUse(table);
    return use === undefined ? [] : `${feature} (${use})`;
  });
  const nested = fields.filter(({ type }) =>
    /"(nullable|containsNull|valueContainsNull)":false/.test(JSON.stringify(type)),
  );
  refuse(table, 'write to', [...features, ...nested.map(({ name }) => `NOT NULL inside a nested column (${name})`)]);
}
