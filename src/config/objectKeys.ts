import { SEVERITIES } from '../core/model/settings.js';
import { pathProblem } from '../core/util/paths.js';
import { ARCHIVE_KEYS } from './archiveKeys.js';
import { CHECK_KEYS } from './checkKeys.js';
import { holiday } from './holidays.js';
import { containerName, innerFolder, storageAccount } from './places.js';
import { LENIENT_READ_KEYS } from './readKeys.js';
import { Section, type Layer, type Values } from './section.js';
import { SERVER_KEYS } from './serverKeys.js';
import { STEP_KEYS } from './stepKeys.js';
import { subfolders } from './subfolders.js';
import { TABLE_KEYS } from './tableKeys.js';
import * as types from './valueTypes.js';
import { cron, type Settings } from './valueTypes.js';

const MAX_NAME_BYTES = 200;

/** These names become folders, in bronze and in `State`. */
export function nameProblem(name: string): string | undefined {
  if (name.includes('/')) return 'it has a slash';
  if (/\p{Cc}/u.test(name)) return 'it has a control character';
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `it is longer than ${MAX_NAME_BYTES} bytes`;
  return name === '' ? 'it is empty' : pathProblem(name);
}

export const name = types.scalar('name', (value) => {
  const problem = nameProblem(value);
  if (problem) throw new types.InvalidValueError(`${types.quote(value)} cannot be the name of a folder: ${problem}.`);
  return value;
});

const formerName = types.scalar('name', (value) => {
  const parts = value.split('/');
  const problem = parts.length > 2 ? 'it has two slashes' : parts.map(nameProblem).find(Boolean);
  if (problem) throw new types.InvalidValueError(`${types.quote(value)} cannot be the name of an object: ${problem}.`);
  return value;
});

const MAX_TEXT_LENGTH = 500;

const shortText = types.scalar('text', (value) => {
  if (value.length <= MAX_TEXT_LENGTH) return value;
  throw new types.InvalidValueError(`It can have at most ${MAX_TEXT_LENGTH} characters.`);
});

const severity = types.oneOf(...SEVERITIES);
const hours = types.number({ min: 0.0001, max: 1_000_000, off: true });

const ignored = { type: types.anything, meaning: 'An EasyFabric key that has no effect in Landfall.', ignored: true };
export const IGNORED_KEYS = ['FileExtension', 'Layers', 'Prefix', 'Description'];

const KEYS = {
  ConnectionName: { type: name, otherwise: 'required', meaning: "A connection's name." },
  Connection: { type: name, otherwise: 'required', meaning: "An object's connection." },
  ConnectionType: {
    type: types.oneOf('azblob', 'sftp', 's3', 'folder', 'fabricfiles', 'script', 'skipbronze', 'customperfile'),
    otherwise: 'required',
    meaning: 'Where the files come from.',
  },
  KeyvaultSecretConnectionstring: {
    type: types.secretName,
    meaning: "azblob: the secret that holds the account's connection string, or a SAS URL.",
  },
  StorageAccount: {
    type: storageAccount,
    meaning:
      'azblob: the account, accessed with an Entra identity unless a secret is named. Events of other accounts are ignored.',
  },
  Container: { type: containerName, meaning: 'azblob: the container. The name is converted to lower case.' },
  ...SERVER_KEYS,
  SourceFolder: {
    type: types.text,
    otherwise: 'the root',
    meaning: 'The folder in the container, in the bucket or on the server, or the directory of a `folder` connection. ',
  },
  Subfolders: {
    type: subfolders,
    default: 'false',
    meaning:
      "Also take files from all folders below `SourceFolder`, or only from those that match a glob such as `'20*/*/*'`.",
  },
  SourceTable: { type: types.text, otherwise: 'required', meaning: "The file's name, unless `SourceFilter` is set." },
  DataPlatformObjectName: {
    type: name,
    otherwise: '`SourceTable` without a data-file extension',
    meaning: "The object's name, unique within its connection.",
  },
  RenamedFrom: {
    type: formerName,
    meaning: "The object's former name, as `orders` or `acme/orders`. Its ledger and its table's history carry over.",
  },
  SourceFilter: {
    type: types.pattern,
    otherwise: '`^{SourceTable}$`, or that exact name',
    meaning: "Searched for in a file's base name. It is case-sensitive.",
  },
  SourceExclude: {
    type: types.pattern,
    default: String.raw`(?i)\.(filepart|part|partial|tmp)$`,
    meaning: 'Names of temporary files, which are always excluded.',
  },
  SourceOrder: {
    type: types.order,
    default: 'name',
    meaning:
      "The order in which files are loaded. If it is set, it also holds across pulls. Add ` desc` to reverse it. A pattern's groups, or else its match, are the sort key. If it is not set, `PullMode: latest` sorts a date in the names as a date.",
  },
  BronzeFolder: {
    type: types.scalar('folder', innerFolder),
    otherwise: "the connection's name",
    meaning: 'The folder under `Files/` in bronze.',
  },
  PullMode: {
    type: types.oneOf('snapshot', 'incremental', 'latest'),
    default: 'snapshot',
    meaning:
      'Whether the matching files are one delivery, each version of a file is pulled once, or only the last in `SourceOrder` is.',
  },
  StartFrom: { type: types.time, meaning: 'Files last modified before this time do not match.' },
  ExpectedFiles: {
    type: types.number({ min: 1, max: 1_000_000, integer: true }),
    meaning: 'A snapshot is complete once this many files have a version not yet pulled or skipped.',
  },
  MaxSetSpreadHours: {
    type: hours,
    otherwise: 'half the period, or else 12',
    meaning: "A snapshot's parts that are further apart than this are not one delivery.",
  },
  CompletionMarker: {
    type: types.pattern,
    meaning:
      'A snapshot is complete once a file that matches this is at least as new as all the others. The marker itself is never pulled.',
  },
  AllowEmpty: {
    type: types.flag,
    default: 'false',
    meaning: 'Whether an empty file, or one without rows, is a delivery.',
  },
  BronzeSkipIfSourceUnchanged: {
    type: types.flag,
    default: 'false',
    formerly: 'SkipIfSourceUnchanged',
    meaning: 'Skip a delivery whose content equals what was last pulled.',
  },
  UnchangedCheck: {
    type: types.oneOf('md5', 'content', 'metadata'),
    default: 'md5',
    meaning:
      '`md5` trusts a Content-MD5, and reads a file that has none. `content` always reads. `metadata` also trusts a size.',
  },
  BronzeMaxUnchangedHours: {
    type: hours,
    meaning: 'Load a snapshot anyway when its last pull is older than this.',
  },
  BronzeUnchangedSeverity: { type: severity, default: 'warning', meaning: 'The severity of `unchanged_expired`.' },
  BronzeMaxFileAgeHours: {
    type: hours,
    default: '2',
    formerly: 'MaxFileAgeHours',
    meaning:
      'A file older than this is stale. If neither this nor `ExpectedBy` is set, `run` and `replay` learn when deliveries are due.',
  },
  BronzeMaxFileAgeCriticalHours: { type: hours, meaning: 'Past this age a report is `critical`.' },
  ExpectedBy: {
    type: types.listOf(cron),
    meaning: 'The deadlines, in `TimeZone`. With these, `overdue` replaces `stale` and `silent`.',
  },
  DeliveryWindowHours: {
    type: types.number({ min: 0.0001, max: 1_000_000 }),
    otherwise: 'learned',
    meaning: 'A delivery counts for a deadline only if it comes at most this long before it.',
  },
  Holidays: { type: types.listOf(holiday), meaning: 'Days with no deadline, such as `[2026-12-24, NL, DE-BY]`.' },
  OnHoliday: {
    type: types.oneOf('skip', 'next'),
    default: 'skip',
    meaning: 'Whether a deadline on a holiday is dropped, or moves to the next working day.',
  },
  OverdueCriticalHours: { type: hours, meaning: 'This long after a missed deadline, `overdue` is `critical`.' },
  BronzeLoadSeverity: {
    type: severity,
    default: 'warning',
    meaning: 'The severity of `stale`, `silent` and `overdue`.',
  },
  BronzeChecksumMismatchSeverity: {
    type: severity,
    default: 'warning',
    meaning: 'The severity of `checksum_mismatch` and `row_mismatch`.',
  },
  BronzeLoadViolationAction: {
    type: types.oneOf('stop', 'continue'),
    default: 'stop',
    meaning:
      '`stop` holds a delivery that is stale on arrival, and makes later deliveries wait behind a file that cannot be copied or is quarantined.',
  },
  WindowQuietSeconds: {
    type: types.number({ min: 0, max: 86_400 }),
    default: '5',
    meaning: 'A window closes this long after its last event.',
  },
  WindowMaxSeconds: {
    type: types.number({ min: 0, max: 86_400 }),
    default: '300',
    meaning: 'A window closes at most this long after its first event.',
  },
  UploadSettleMinutes: {
    type: types.number({ min: 0, max: 10_080 }),
    default: '10',
    meaning: 'How long to wait for an unfinished upload after its last change.',
  },
  ReconcileMinutes: {
    type: types.number({ min: 0.001, max: 10_080, off: true }),
    default: '15',
    meaning:
      'How often the folder is listed, to find changes that no event reported. For sftp and s3 the default is 1.',
  },
  TimeZone: {
    type: types.timeZone,
    default: 'UTC',
    meaning: 'The time zone for run dates and times, `StartFrom`, schedules, and timestamps in files.',
  },
  KeepLandedDays: {
    type: types.number({ min: 0, max: 36_500, off: true }),
    default: 'off',
    meaning:
      'Delete landed files, and the rows that loads have replaced, after this many days. A table can then no longer be rebuilt from them.',
  },
  Owner: { type: shortText, meaning: 'Who looks after the object. Every report names them.' },
  Runbook: { type: shortText, meaning: 'The address of the instructions for a report. Every report shows it.' },
  IsActive: { type: types.flag, default: 'true', meaning: '`false` switches the object off.' },
  BronzeLoadSkip: { type: types.flag, default: 'false', meaning: '`true` switches the object off.' },
  ...ARCHIVE_KEYS,
  ...STEP_KEYS,
  ...TABLE_KEYS,
  ...LENIENT_READ_KEYS,
  ...CHECK_KEYS,
  MaxSkipHours: { type: types.anything, meaning: 'Not read.', retired: 'Use BronzeMaxUnchangedHours.' },
} satisfies Settings;

/** The keys of `Defaults`, of a connection and of an object. */
export const OBJECT_KEYS = new Section({
  ...KEYS,
  ...Object.fromEntries(IGNORED_KEYS.map((key) => [key, ignored])),
});

export type ObjectLayer = Layer<typeof KEYS>;
export type ObjectValues = Values<typeof KEYS>;
