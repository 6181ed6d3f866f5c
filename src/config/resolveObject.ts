import { judgedBy, type ConnectionType, type ObjectSettings } from '../core/model/settings.js';
import { compilePattern, defaultFilter } from '../core/util/pattern.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/util/time.js';
import { parseTime } from '../core/util/timeText.js';
import type { Diagnostics } from './diagnostics.js';
import { ObjectCalendar } from './holidays.js';
import { objectNameOf, type Declared, type Layers } from './layers.js';
import { ObjectDraft, type Project, type ResolvedObject } from './objectDraft.js';
import { nameProblem } from './objectKeys.js';
import { resolveArchive } from './resolveArchive.js';
import { resolveChecks } from './resolveChecks.js';
import { checkPaths, resolveSource } from './resolveSource.js';
import { resolveSteps } from './resolveSteps.js';
import { resolveDecryption, resolveTable } from './resolveTable.js';
import { scheduleOf } from './schedules.js';
import { isServerType } from './servers.js';
import { describeKnown, quote } from './valueTypes.js';

/** All output files of a script land as one delivery. `PullMode` only sets the default `Mode` of its table. */
const ALL_OUTPUT: Partial<ObjectSettings> = {
  mode: 'snapshot',
  takesLatest: undefined,
  subfolders: undefined,
  filter: compilePattern('.'),
  exclude: /(?!)/,
  marker: undefined,
  expectedFiles: undefined,
  startFromMs: undefined,
  allowEmpty: true,
  skipUnchanged: false,
};

const inMs = (amount: number | undefined, unitMs: number): number => Math.round((amount ?? Infinity) * unitMs);

function connectionOf(draft: ObjectDraft, layers: Layers): string | undefined {
  const wanted = draft.values.Connection;
  draft.require('Connection', 'Name the connection that this object belongs to.');
  if (wanted !== undefined && !draft.connection) {
    const names = [...layers.connections.values()].flatMap(({ layer }) => layer.ConnectionName?.value ?? []);
    const hint = names.length > 0 ? describeKnown(wanted, names) : 'Add it under Connections.';
    draft.error('Connection', `No connection is named ${quote(wanted)}. ${hint}`);
  }
  return draft.connection?.layer.ConnectionName?.value;
}

function nameOf(draft: ObjectDraft): string | undefined {
  if (draft.values.ConnectionType !== 'script')
    draft.require('SourceTable', "Give the file's name, such as orders.csv.");
  else if (!draft.layer.SourceTable) draft.require('DataPlatformObjectName', 'Give the object a name.');
  const name = objectNameOf(draft.layer);
  const problem = name === undefined ? undefined : nameProblem(name);
  if (problem) draft.error('SourceTable', `It cannot be the object's name: ${problem}. Set DataPlatformObjectName.`);
  return problem ? undefined : name;
}

function typeOf(draft: ObjectDraft, diagnostics: Diagnostics): ConnectionType | undefined {
  const type = draft.values.ConnectionType;
  if (draft.connection) draft.require('ConnectionType', 'Use azblob or folder, for example.', 'connection');
  if (isServerType(type)) return 'server';
  if (type !== 'customperfile') return type;
  const message = 'Its connection is customperfile, so this object must name its own type, such as azblob.';
  diagnostics.error(draft.own.at, 'ConnectionType', message);
  return undefined;
}

function formerName({ values }: ObjectDraft, ownConnection: string): ObjectSettings['renamedFrom'] {
  if (values.RenamedFrom === undefined) return undefined;
  const [name = '', connection = ownConnection] = values.RenamedFrom.split('/').reverse();
  return { id: `${connection}/${name}`, connection, name, bronzeFolder: values.BronzeFolder || connection };
}

function checkAges(draft: ObjectDraft): void {
  const { BronzeMaxFileAgeHours: max, BronzeMaxFileAgeCriticalHours: critical = Infinity } = draft.values;
  const isMaxValid = !draft.layer.BronzeMaxFileAgeHours || draft.layer.BronzeMaxFileAgeHours.value !== undefined;
  if (isMaxValid && max < Infinity && critical <= max) {
    const message = `${critical} is not above BronzeMaxFileAgeHours, which is ${max}. Raise it, or set it to off.`;
    draft.error('BronzeMaxFileAgeCriticalHours', message);
  }
}

export const commonSettings = ({ values }: ObjectDraft, connection: string, name: string, tickMs: number) => ({
  id: `${connection}/${name}`,
  connection,
  name,
  owner: values.Owner,
  runbook: values.Runbook,
  severity: values.BronzeLoadSeverity,
  tickMs,
  timeZone: values.TimeZone,
});

type Known = Pick<
  ObjectSettings,
  'connection' | 'name' | 'type' | 'tickMs' | 'bronzeFolder' | 'address' | 'access' | 'server'
>;

/** The settings without steps, a table or an archive. The default filter follows from `table`. */
function basicSettings(draft: ObjectDraft, known: Known, table: string): ObjectSettings {
  const { values } = draft;
  const { connection, name, type } = known;
  const maxAgeMs = inMs(values.BronzeMaxFileAgeHours, HOUR_MS);
  const schedule = scheduleOf(values);
  const settings: ObjectSettings = {
    ...commonSettings(draft, connection, name, known.tickMs),
    ...known,
    active: draft.isSwitchedOn && type !== 'skipbronze',
    filter: values.SourceFilter ?? defaultFilter(table),
    subfolders: values.Subfolders || undefined,
    exclude: values.SourceExclude.regex,
    marker: values.CompletionMarker,
    order:
      values.PullMode === 'latest' && !draft.layer.SourceOrder
        ? { ...values.SourceOrder, readsDates: true }
        : values.SourceOrder,
    mode: values.PullMode === 'latest' ? 'snapshot' : values.PullMode,
    takesLatest: values.PullMode === 'latest' || undefined,
    startFromMs: values.StartFrom === undefined ? undefined : parseTime(values.StartFrom, values.TimeZone),
    expectedFiles: values.ExpectedFiles,
    maxSetSpreadMs: values.MaxSetSpreadHours && inMs(values.MaxSetSpreadHours, HOUR_MS),
    allowEmpty: values.AllowEmpty,
    skipUnchanged: values.BronzeSkipIfSourceUnchanged,
    unchangedCheck: values.UnchangedCheck,
    maxUnchangedMs: inMs(values.BronzeMaxUnchangedHours, HOUR_MS),
    unchangedSeverity: values.BronzeUnchangedSeverity,
    maxAgeMs,
    criticalAgeMs: maxAgeMs === Infinity ? Infinity : inMs(values.BronzeMaxFileAgeCriticalHours, HOUR_MS),
    schedule,
    hasDefaultAge: !draft.layer.BronzeMaxFileAgeHours,
    deliveryWindowMs: values.DeliveryWindowHours && inMs(values.DeliveryWindowHours, HOUR_MS),
    holidays: new ObjectCalendar(values.Holidays ?? [], values.TimeZone),
    reportsAnomalies: values.Checks?.Anomaly !== false,
    checksumSeverity: values.BronzeChecksumMismatchSeverity,
    onViolation: values.BronzeLoadViolationAction,
    quietMs: inMs(values.WindowQuietSeconds, SECOND_MS),
    windowMaxMs: inMs(values.WindowMaxSeconds, SECOND_MS),
    settleMs: inMs(values.UploadSettleMinutes, MINUTE_MS),
    // A server sends no events.
    reconcileMs: inMs(known.server && !draft.layer.ReconcileMinutes ? 1 : values.ReconcileMinutes, MINUTE_MS),
    checks: resolveChecks(draft),
    keepLandedMs: inMs(values.KeepLandedDays, DAY_MS),
    renamedFrom: formerName(draft, connection),
  };
  if (judgedBy(settings) !== 'age') settings.overdueCriticalMs = inMs(values.OverdueCriticalHours, HOUR_MS);
  return settings;
}

/** Applies the layers to one object. If that fails, it reports the error and returns undefined. */
export function resolveObject(own: Declared, project: Project, diagnostics: Diagnostics): ResolvedObject | undefined {
  const { layers, tickMs, memoryMB } = project;
  const wanted = (own.layer.Connection ?? layers.defaults.Connection)?.value?.toLowerCase();
  const draft = new ObjectDraft(layers.defaults, layers.connections.get(wanted ?? ''), own, diagnostics);
  const { values } = draft;
  const [connection, name, type] = [connectionOf(draft, layers), nameOf(draft), typeOf(draft, diagnostics)];
  checkAges(draft);
  if (type !== 'script') checkPaths(draft);
  if (connection === undefined || type === undefined) return undefined;
  const bronzeFolder = values.BronzeFolder || connection;
  const source = resolveSource(draft, type, bronzeFolder);
  const table = type === 'script' ? name : values.SourceTable;
  if (name === undefined || table === undefined) return undefined;

  const settings = basicSettings(draft, { connection, name, type, tickMs, bronzeFolder, ...source }, table);
  Object.assign(settings, resolveSteps(draft, settings, project));
  settings.table = resolveTable(draft, settings, memoryMB);
  settings.decryption = resolveDecryption(draft);
  settings.archive = resolveArchive(draft, settings);
  if (type === 'script') Object.assign(settings, ALL_OUTPUT);
  return { settings, draft };
}
