import type { Schedule } from '../calendar/schedule.js';
import type { NamePattern } from '../util/pattern.js';
import { compareText } from '../util/text.js';
import type { CheckSettings } from './checkSettings.js';
import type { DecryptionSettings } from './readTools.js';
import type { TableSettings } from './tableSettings.js';

export const SEVERITIES = ['none', 'info', 'warning', 'critical'] as const;
export type SeveritySetting = (typeof SEVERITIES)[number];
export type Severity = Exclude<SeveritySetting, 'none'>;

export const isMoreSevere = (a: SeveritySetting, b: SeveritySetting): boolean =>
  SEVERITIES.indexOf(a) > SEVERITIES.indexOf(b);

/** Container names for files that have no container. No blob container has a colon in its name. */
export const LOCAL_DISK = 'folder:';
export const LAKEHOUSE = 'onelake:';
export const SCRIPT_OUTPUT = 'script:';

/** Where an object's files are, in the terms that events use. */
export interface SourceAddress {
  account?: string;
  container: string;
  folder: string;
}

/** How to reach a storage account: a secret that holds its connection string, or its URL and an Entra identity. */
export type AccountAccess = { secret: string } | { url: string };

/** How to log in to a supplier's own server. Only the store for the address's scheme reads it. */
export interface ServerAccess {
  url: string;
  /** What comes before every path. */
  root?: string;
  region?: string;
  user?: string;
  secret: string;
  passphraseSecrets?: readonly string[];
  /** Those of the keys by which the server may identify itself. */
  fingerprints?: readonly string[];
}

export type Place =
  | { kind: 'folder'; path: string }
  | { kind: 'blob'; access: AccountAccess; container: string; prefix: string; oneLake: boolean };

export type ConnectionType = 'azblob' | 'folder' | 'server' | 'fabricfiles' | 'script' | 'skipbronze';

/** Days are counted from 1970, on the object's clock. */
export interface Holidays {
  /** Whether `Holidays` has the day. */
  isListed: (day: number) => boolean;
  /** Whether it is a public holiday where `TimeZone` is. */
  isPublic: (day: number) => boolean;
  /** Whether it is one, or a day on which many businesses close although it is none, such as Good Friday. */
  isOftenOff: (day: number) => boolean;
  /** The country code of those holidays, if they are known. */
  country: () => string | undefined;
}

/** Which folders below an object's own it takes files from. Their paths start there. */
export interface Subfolders {
  glob: string;
  /** Every matching path starts with this. */
  prefix: string;
  matches: (folder: string) => boolean;
  /** Whether this folder, or one below it, can match. */
  leadsTo: (folder: string) => boolean;
  /** Archives, bronze and `State`, where they are inside the source. */
  skipped: readonly string[];
}

/** What an object and a group both have: a ledger, post steps and reports. */
interface CommonSettings {
  /** `connection/name`. */
  id: string;
  connection: string;
  name: string;
  /** False for an object that is switched off or `skipbronze`, and for a group without members. */
  active: boolean;
  owner?: string;
  runbook?: string;
  severity: SeveritySetting;
  tickMs: number;
  timeZone: string;
  postNotebook?: FabricItem;
  postPipeline?: FabricItem;
  postScript?: ScriptSettings;
  /** The lakehouse whose SQL endpoint is refreshed after a load. */
  sqlEndpoint?: FabricItem;
}

/** An object with every layer of the configuration applied. */
export interface ObjectSettings extends CommonSettings {
  type: ConnectionType;
  access?: AccountAccess;
  /** Set where the type is `server`. */
  server?: ServerAccess;
  address: SourceAddress;
  subfolders?: Subfolders;
  filter: NamePattern;
  exclude: RegExp;
  marker?: NamePattern;
  order: SourceOrder;
  bronzeFolder: string;
  mode: 'snapshot' | 'incremental';
  /** `PullMode: latest`: the snapshot is only the last file, or the last complete folder. */
  takesLatest?: boolean;
  startFromMs?: number;
  expectedFiles?: number;
  /** Unset: half the period. Infinity when it is off. */
  maxSetSpreadMs?: number;
  allowEmpty: boolean;
  skipUnchanged: boolean;
  unchangedCheck: 'md5' | 'content' | 'metadata';
  maxUnchangedMs?: number;
  unchangedSeverity: SeveritySetting;
  /** Infinity when freshness is off. */
  maxAgeMs: number;
  /** Set if `maxAgeMs` is only the default. */
  hasDefaultAge?: boolean;
  criticalAgeMs: number;
  /** With deadlines, `overdue` takes the place of `stale` and `silent`. */
  schedule?: Schedule;
  deliveryWindowMs?: number;
  holidays: Holidays;
  overdueCriticalMs?: number;
  reportsAnomalies: boolean;
  checksumSeverity: SeveritySetting;
  onViolation: 'stop' | 'continue';
  quietMs: number;
  windowMaxMs: number;
  settleMs: number;
  reconcileMs: number;
  /** Set where the type is `script`. */
  script?: ScriptSettings;
  /** When `run` starts the script or the pre step. */
  runSchedule?: Schedule;
  preNotebook?: FabricItem;
  checks: CheckSettings;
  /** Infinity or unset when landed files are kept. */
  keepLandedMs?: number;
  renamedFrom?: Pick<ObjectSettings, 'id' | 'connection' | 'name' | 'bronzeFolder'>;
  /** Set with `LoadTable`. */
  table?: TableSettings;
  convertScript?: ScriptSettings;
  decryption?: DecryptionSettings;
  /** Set with `MoveFilesToArchive`. */
  archive?: ArchiveSettings;
  /** Whether it, or another object in its folder, archives. Whichever is the last to pull a file moves it. */
  sharesArchive?: boolean;
}

/** The connection in a group's id, its actions and its reports. */
export const GROUP_CONNECTION = 'group';

/** Objects for which one job starts when all have delivered. */
export interface GroupSettings extends CommonSettings {
  /** The active objects that its globs match. */
  members: readonly ObjectSettings[];
  withinMs: number;
  /** A group has none of these, so code that serves both need not ask which it has. */
  table?: never;
  script?: never;
  convertScript?: never;
  preNotebook?: never;
  renamedFrom?: never;
}

export type ObjectOrGroup = ObjectSettings | GroupSettings;

export const isGroup = (object: ObjectOrGroup): object is GroupSettings => 'members' in object;

export const isObject = (object: ObjectOrGroup): object is ObjectSettings => !isGroup(object);

/** The objects and groups, and the members of those groups, each once. */
export const withMembers = (subjects: readonly ObjectOrGroup[]): ObjectOrGroup[] => [
  ...new Set(subjects.flatMap((each) => [each, ...(isGroup(each) ? each.members : [])])),
];

/** What says when an object's next delivery is due: `ExpectedBy`, else an age limit that is set, else its own rhythm. */
export const judgedBy = ({ schedule, hasDefaultAge }: ObjectSettings): 'deadlines' | 'age' | 'learned' =>
  schedule ? 'deadlines' : hasDefaultAge ? 'learned' : 'age';

export const describeContacts = ({
  owner,
  runbook,
  help,
}: Pick<ObjectSettings, 'owner' | 'runbook'> & { help?: string }): string[] => [
  ...(owner === undefined ? [] : [`Owner: ${owner}`]),
  ...(runbook === undefined ? [] : [`Runbook: ${runbook}`]),
  ...(help === undefined ? [] : [`What to do: ${help}`]),
];

/** The runbook, if it is safe to link to. */
export const runbookUrl = ({ runbook = '' }: Pick<ObjectSettings, 'runbook'>): string | undefined =>
  /^https?:\/\/\S+$/i.test(runbook) ? runbook : undefined;

export function describeSource({ address: { container, folder } }: ObjectSettings): string {
  if (container === SCRIPT_OUTPUT) return `the output of ${folder}`;
  if (container === LOCAL_DISK || container === LAKEHOUSE) return folder;
  return folder === '' ? container : `${container}/${folder}`;
}

export const pullModeOf = ({ mode, takesLatest }: ObjectSettings): string => (takesLatest ? 'latest' : mode);

export type HubSettings = { consumerGroup: string } & (
  { secret: string; name?: string } | { namespace: string; name: string }
);

/** `access.url` is that of the account's queue service. */
export interface QueueSettings {
  access: AccountAccess;
  name: string;
}

/** An unknown account matches any. */
export const isInAccount = (one: { account?: string }, other: { account?: string }): boolean =>
  one.account === undefined || other.account === undefined || one.account === other.account;

export const whyOff = ({ type }: ObjectSettings): string =>
  type === 'skipbronze' ? 'its type is skipbronze' : 'IsActive or BronzeLoadSkip switches it off';

/** What Fabric runs or refreshes before or after a pull. */
export interface FabricItem {
  type: 'notebook' | 'pipeline' | 'lakehouse';
  /** A name or a GUID. */
  name: string;
  /** A name or a GUID. */
  workspace: string;
  /** Those of `Param001` to `Param003` that are set. */
  parameters: Record<string, string>;
  timeoutMs: number;
  /** The Fabric API, without `/v1`. */
  apiUrl: string;
}

export interface ArchiveSettings {
  /** From the root of the source's container or directory. */
  folder: string;
  pattern: string;
}

export interface SourceOrder {
  by: 'name' | 'modified' | RegExp;
  descending: boolean;
  /** A date in the names sorts as a date, whichever of its parts comes first. */
  readsDates?: boolean;
}

/** A user's JavaScript or Python module. */
export interface ScriptSettings {
  /** As the configuration has it. */
  name: string;
  /** Absolute. */
  path: string;
  /** Absolute. The script is inside it, and runs in it. */
  folder: string;
  /** The interpreter of a Python script: a command, or an absolute path. */
  python: string;
  params: Record<string, unknown>;
  timeoutMs: number;
}

/** Each script of an object or a group, with the key that names it. */
export const scriptsOf = ({ script, convertScript, postScript }: ObjectOrGroup) =>
  (
    [
      ['ScriptName', script],
      ['ConvertScript', convertScript],
      ['PostBronzeScript', postScript],
    ] as const
  ).flatMap(([key, each]) => (each ? { key, script: each } : []));

export const byObjectName = (a: ObjectOrGroup, b: ObjectOrGroup): number =>
  compareText(a.name, b.name) || compareText(a.connection, b.connection);
