import { judgedBy } from '../core/model/settings.js';
import { listSome } from '../core/util/text.js';
import { describeLocation, type Diagnostics, type Location } from './diagnostics.js';
import type { Layers } from './layers.js';
import { OBJECT_KEYS } from './objectKeys.js';
import { READ_KEYS } from './readKeys.js';
import { reviewArchives } from './resolveArchive.js';
import type { ResolvedObject } from './objectDraft.js';
import { reviewTables } from './resolveTable.js';
import { eitherDayWarning } from './schedules.js';
import type { ExplicitValue } from './section.js';
import type { Settings } from './valueTypes.js';

function checkDestinations(objects: readonly ResolvedObject[]): void {
  const taken = new Map<string, ResolvedObject>();
  for (const object of objects) {
    const { settings, draft } = object;
    const destination = `Files/${settings.bronzeFolder}/${settings.name}`;
    // Some file systems are case-insensitive.
    const other = taken.get(destination.toLowerCase());
    taken.set(destination.toLowerCase(), other ?? object);
    if (!other) continue;
    const conflict = `${other.settings.id} (${describeLocation(other.draft.own.at)}) has the same destination, ${destination}.`;
    draft.error(
      'DataPlatformObjectName',
      `${conflict} Change the DataPlatformObjectName or BronzeFolder of one of them.`,
    );
  }
}

function checkRenames(objects: readonly ResolvedObject[]): void {
  const taken = new Set(objects.map(({ settings }) => settings.id.toLowerCase()));
  for (const { settings, draft } of objects) {
    const former = settings.renamedFrom?.id;
    if (former !== undefined && taken.size === taken.add(former.toLowerCase()).size)
      draft.error(
        'RenamedFrom',
        `${former} is still an object, or another one was renamed from it. A ledger has one object.`,
      );
  }
}

/** An invalid expression counts as a deadline, because its error has already been reported. */
const hasDeadlines = ({ layer, values }: ResolvedObject['draft']): boolean =>
  layer.ExpectedBy !== undefined && values.ExpectedBy?.length !== 0;

function warnAboutLikelyMistakes({ settings, draft }: ResolvedObject): void {
  const { order, filter, mode } = settings;
  if (order.by instanceof RegExp && /^[a-z_ ]+$/i.test(order.by.source)) {
    draft.warn('SourceOrder', 'This word is read as a pattern. The named orders are name and modified.');
  }
  if (/[\w-]\*\.\w+\$?$/.test(filter.source.replace(/\\./g, '\\'))) {
    const key = draft.layer.SourceFilter ? 'SourceFilter' : 'SourceTable';
    draft.warn(
      key,
      'This is a regular expression, in which * repeats the character before it. Write ".*" for any text.',
    );
  }
  const alsoLearned = judgedBy(settings) === 'learned' ? [] : (['Holidays', 'OverdueCriticalHours'] as const);
  for (const key of ['OnHoliday', 'DeliveryWindowHours', ...alsoLearned] as const) {
    if (!hasDeadlines(draft)) draft.warnIfSet(key, 'without ExpectedBy');
  }
  for (const key of ['ExpectedBy', 'Schedule'] as const) {
    for (const warning of draft.values[key]?.flatMap((cron) => eitherDayWarning(cron.source) ?? []) ?? [])
      draft.warn(key, warning);
  }
  for (const key of ['ExpectedFiles', 'MaxSetSpreadHours'] as const) {
    if (mode === 'incremental') draft.warnIfSet(key, 'on an incremental object, whose files are pulled one by one');
  }
}

function adviseOnSizeAlone(objects: readonly ResolvedObject[]): void {
  const affected = objects.filter(
    ({ settings: { skipUnchanged, unchangedCheck, maxUnchangedMs, mode } }) =>
      skipUnchanged && unchangedCheck === 'metadata' && (mode === 'incremental' || maxUnchangedMs === Infinity),
  );
  const message =
    'Files with no MD5 are compared on size alone, with no time limit, so new content of the same size is always skipped. ' +
    'Remove UnchangedCheck, or set BronzeMaxUnchangedHours on a snapshot.';
  const names = listSome(affected, ({ settings }) => settings.id);
  affected[0]?.draft.report('advice', 'BronzeSkipIfSourceUnchanged', `${message} This applies to ${names}.`);
}

function noteIgnoredKeys(
  { defaults, connections, objects }: Layers,
  active: readonly ResolvedObject[],
  diagnostics: Diagnostics,
): void {
  const loadsTables = active.some(({ settings }) => settings.table);
  const settings: Settings = OBJECT_KEYS.settings;
  const isIgnored = (key: string) =>
    settings[key]?.ignored ?? (!loadsTables && (key in READ_KEYS || key === 'ConnectionPrefix'));
  const found = new Map<string, Location>();
  for (const layer of [defaults, ...[...connections.values(), ...objects].map((declared) => declared.layer)]) {
    for (const [key, { at }] of Object.entries<ExplicitValue>(layer))
      if (isIgnored(key) && !found.has(key)) found.set(key, at);
  }
  const [first] = found.values();
  if (first)
    diagnostics.add('note', first, undefined, `These keys have no effect here: ${[...found.keys()].join(', ')}.`);
}

/** Runs the checks that need the whole configuration. */
export function validateConfig(layers: Layers, objects: readonly ResolvedObject[], diagnostics: Diagnostics): void {
  const active = objects.filter(({ settings }) => settings.active);
  for (const { at, layer } of layers.connections.values()) {
    if (!layer.ConnectionName) diagnostics.error(at, 'ConnectionName', 'It is missing. Give the connection a name.');
  }
  checkDestinations(active);
  checkRenames(objects);
  reviewTables(active);
  reviewArchives(active);
  active.forEach(warnAboutLikelyMistakes);
  adviseOnSizeAlone(active);
  noteIgnoredKeys(layers, active, diagnostics);
}
