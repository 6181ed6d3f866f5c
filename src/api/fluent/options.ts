import { OBJECT_KEYS } from '../../config/objectKeys.js';
import { nearest } from '../../config/valueTypes.js';
import type { Loaded } from '../../core/ledger/facts.js';
import { UsageError } from '../../core/util/errors.js';
import type { RuntimeOptions } from '../../runtime/runtimeOptions.js';
import { LIBRARY_KEYS, type LibraryValues } from './libraryKeys.js';

export interface RunOptions extends Pick<RuntimeOptions, 'credential' | 'logger'> {
  signal?: AbortSignal;
}

export interface LoadedTable extends Loaded {
  /** With `moveFilesToArchive`: where the files are now. */
  archived?: string[];
}

interface ColumnOption {
  SourceColumn: string;
  Aliases?: string | readonly string[];
  TargetColumn?: string;
  SourceDataType?: string;
  IsPrimaryKey?: boolean;
  IsNullable?: boolean;
  Min?: number | string;
  Max?: number | string;
  AllowedValues?: readonly (string | number | boolean)[];
  IsActive?: boolean;
  Dateformat?: string;
  NullValues?: string | readonly string[];
  TrueValues?: string | readonly string[];
  FalseValues?: string | readonly string[];
}

type LibraryOptions = { [Name in keyof LibraryValues]: NonNullable<LibraryValues[Name]> };

/** An option has the name of the key that it sets, in any letter case, unless `KEY_OF` has another. */
interface Options extends LibraryOptions {
  /** Same format as `Bronze`. Default: the `Bronze` of ./landfall.yaml, or else the current directory. */
  lakehouse: string | { Secret: string; Container: string; Folder?: string };
  columns: readonly (string | ColumnOption)[];
  otherColumns: 'drop' | 'keep';
  maxBadRows: number | `${number}%`;
  ignoreNullKey: boolean;
  nullValues: string | readonly string[];
  trueValues: string | readonly string[];
  falseValues: string | readonly string[];
  timestampZone: string;
  silverDateConversionViolationAction: 'continue' | 'stop' | 'silent';
  /** For a workbook, and for a zip file. Any of the functions reads these. */
  sheet: string | number;
  memberFilter: string;
  /** Move the files once their load has committed. */
  moveFilesToArchive: boolean;
  archiveFilePattern: string;

  decimal: '.' | ',';
  dateFormat: string;
  encoding: string;
  delimiter: string;
  header: boolean;
  headerRows: number;
  allowShortRows: boolean;
  multiline: boolean;
  quote: string;
  escape: string;
  skipRows: string;
  skipFirstRows: number;
  skipLastRows: number;
  jsonDateFormat: string;
  jsonPath: string;
  jsonCorruptRecordsMode: 'FAILFAST' | 'DROPMALFORMED' | 'PERMISSIVE';
  /** Has no effect: a JSON record may always span lines. */
  multiLine: boolean;
  rowTag: string;

  mode: 'overwrite' | 'append' | 'merge' | 'upsert' | 'snapshot';
  partitionBy: string | readonly string[];
  mergeCondition: string;
  upsertKeyColumns: string | readonly string[];
  snapshotKeyColumns: string | readonly string[];
  bronzeKeyViolationAction: 'keepone';
  /** A column that numbers the rows, such as `{tablename}ID`. */
  identityColumnPattern: string;
}

export type Key = keyof typeof OBJECT_KEYS.settings | keyof LibraryValues | 'Bronze';

const KEY_OF: Partial<Record<keyof Options, Key>> = {
  lakehouse: 'Bronze',
  jsonDateFormat: 'Dateformat',
  identityColumnPattern: 'IdentityColumn',
};

const keyOf = (name: keyof Options) =>
  (KEY_OF[name] ?? LIBRARY_KEYS.canonicalKey(name) ?? OBJECT_KEYS.canonicalKey(name)) as Key;

const FOR_EVERY_SOURCE = [
  'lakehouse',
  'columns',
  'otherColumns',
  'maxBadRows',
  'ignoreNullKey',
  'nullValues',
  'trueValues',
  'falseValues',
  'timestampZone',
  'silverDateConversionViolationAction',
] as const;
const FOR_TEXT = ['decimal', 'dateFormat', 'encoding'] as const;

const SECTIONS = {
  csv: [
    ...FOR_TEXT,
    'delimiter',
    'header',
    'headerRows',
    'allowShortRows',
    'multiline',
    'quote',
    'escape',
    'skipRows',
    'skipFirstRows',
    'skipLastRows',
  ],
  json: ['decimal', 'encoding', 'jsonDateFormat', 'jsonPath', 'jsonCorruptRecordsMode', 'multiLine'],
  xml: [...FOR_TEXT, 'rowTag'],
  parquet: ['decimal', 'dateFormat'],
  fileSource: [
    ...FOR_EVERY_SOURCE,
    'sheet',
    'memberFilter',
    'moveFilesToArchive',
    'archiveFolder',
    'archiveFilePattern',
  ],
  sharePoint: ['tenant', 'graphUrl', 'loginUrl'],
  destinationTable: [
    'mode',
    'partitionBy',
    'mergeCondition',
    'upsertKeyColumns',
    'snapshotKeyColumns',
    'bronzeKeyViolationAction',
    'identityColumnPattern',
  ],
  log: ['logPath', 'errorLogPath', 'loggingLevel'],
  security: ['keyVaultUrl', 'loginKVSecretName', 'passwordKVSecretName'],
} as const;

export type SectionName = keyof typeof SECTIONS;
export type Sections = { [Name in SectionName]: Pick<Options, (typeof SECTIONS)[Name][number]> };
export type SourceOptions = Pick<Options, (typeof FOR_EVERY_SOURCE)[number]>;
export type TableOptions = Sections['destinationTable'];

export const SECTION_NAMES = Object.keys(SECTIONS) as SectionName[];

export interface Option {
  section: SectionName;
  name: string;
  key: Key;
}

export const optionsIn = (sections: readonly SectionName[]): Option[] =>
  sections.flatMap((section) => SECTIONS[section].map((name) => ({ section, name, key: keyOf(name) })));

/** Finds an option by name or key, ignoring case. `increment` is bifabrik's name for `mode`. */
export function findOption(sections: readonly SectionName[], written: string): Option | undefined {
  const wanted = written.toLowerCase().replace(/^increment$/, 'mode');
  return optionsIn(sections).find(({ name, key }) => name.toLowerCase() === wanted || key.toLowerCase() === wanted);
}

export function requireOption(sections: readonly SectionName[], written: string): Option {
  const option = findOption(sections, written);
  if (option) return option;
  const names = optionsIn(sections).map(({ name }) => name);
  const [otherSection] = SECTION_NAMES.filter((section) => findOption([section], written));
  const close = nearest(written, names);
  const hint = otherSection
    ? `It belongs to the section ${otherSection}.`
    : close
      ? `The nearest is ${close}.`
      : `The options are: ${names.join(', ')}.`;
  throw new UsageError(`There is no option "${written}" here. ${hint}`);
}
