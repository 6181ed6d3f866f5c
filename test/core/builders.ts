import { decodeEvent } from '../../src/core/events/events.js';
import type { UploadMark } from '../../src/core/events/uploads.js';
import { closingFacts, conclude } from '../../src/core/freshness/conclusion.js';
import { reportFacts } from '../../src/core/policy/reports/reportFacts.js';
import { commitVerdicts } from '../../src/core/policy/reports/reports.js';
import { Sightings } from '../../src/core/freshness/sightings.js';
import type { Entry, Fact } from '../../src/core/ledger/facts.js';
import { applyEntry } from '../../src/core/ledger/fold.js';
import { emptyState, type ObjectState } from '../../src/core/ledger/state.js';
import { actionsOf, type Action } from '../../src/core/model/actions.js';
import type { FileVersion } from '../../src/core/model/files.js';
import { emptyRequest, pullOptions, type CheckCause, type PullFlags } from '../../src/core/model/request.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { decide, factsOf } from '../../src/core/policy/decide.js';
import { isComplete } from '../../src/core/policy/decideSnapshot.js';
import { parseOrder } from '../../src/core/policy/order.js';
import { planRun } from '../../src/core/policy/runs.js';
import { selectFiles } from '../../src/core/policy/select.js';
import { filesToHash } from '../../src/core/policy/unchanged.js';
import { checkInputOf } from '../../src/core/policy/waiting.js';
import { compilePattern } from '../../src/core/util/pattern.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';

/** A clock time, in UTC, on Monday 2 March 2026. `06:00+1` is a day later. */
export function at(clock: string) {
  const [time, days = 0] = clock.split('+');
  return Date.parse(`2026-03-02T${time}Z`) + Number(days) * DAY_MS;
}

/** An object with the default settings, which takes every `.csv` file in `inbox/daily`. */
export const objectWith = (settings: Partial<ObjectSettings> = {}): ObjectSettings => ({
  id: `Example/${settings.name ?? 'orders'}`,
  connection: 'Example',
  name: 'orders',
  type: 'azblob',
  active: true,
  address: { container: 'inbox', folder: 'daily' },
  filter: compilePattern(String.raw`\.csv$`),
  exclude: /\.(filepart|part|partial|tmp)$/i,
  order: parseOrder('name'),
  bronzeFolder: 'Example',
  mode: 'snapshot',
  allowEmpty: false,
  skipUnchanged: false,
  unchangedCheck: 'metadata',
  unchangedSeverity: 'warning',
  maxAgeMs: 2 * HOUR_MS,
  criticalAgeMs: Infinity,
  severity: 'warning',
  checksumSeverity: 'warning',
  onViolation: 'stop',
  quietMs: 5 * SECOND_MS,
  windowMaxMs: 300 * SECOND_MS,
  settleMs: 10 * MINUTE_MS,
  reconcileMs: 15 * MINUTE_MS,
  tickMs: MINUTE_MS,
  timeZone: 'UTC',
  holidays: { isListed: () => false, isPublic: () => false, isOftenOff: () => false, country: () => undefined },
  reportsAnomalies: true,
  checks: { off: [], allowEmpty: false },
  ...settings,
});

/** Each time gives another ETag. The size is always the same unless given. */
export const file = (name: string, clock = '06:00', rest: Partial<FileVersion> = {}): FileVersion => ({
  name,
  size: 10,
  etag: `${name}@${clock}`,
  modifiedMs: at(clock),
  ...rest,
});

export const namesOf = (files: readonly { name: string }[]) => files.map(({ name }) => name);

export function decoded(value: unknown) {
  const result = decodeEvent(value);
  if (result.outcome !== 'decoded') throw new Error(result.reason);
  return result.event;
}

export interface CheckOptions {
  /** The flags of `landfall pull`. */
  manual?: PullFlags;
  marks?: UploadMark[];
  listed?: boolean;
  openedMs?: number;
  cause?: CheckCause;
}

function checkInputWith(
  object: ObjectSettings,
  state: ObjectState,
  clock: string,
  found: FileVersion[],
  { manual, marks = [], listed = true, openedMs, cause = 'window' }: CheckOptions = {},
  sightings = new Sightings(),
) {
  const request = { ...emptyRequest(manual ? 'manual' : cause), listing: listed, openedMs };
  if (manual) request.options = pullOptions(manual, state.isWatched === true);
  for (const mark of marks) request.marks.set(mark.name, mark);
  const look = { object, state, request, nowMs: at(clock), listed, readStartedMs: at(clock) };
  return checkInputOf(look, sightings.timed(selectFiles(object, found), look));
}

function summary(action: Action): string {
  if (action.type === 'no_files') return action.type;
  if (action.type === 'load') return `load ${action.mode} ${action.rows}`;
  if (action.type === 'report') return `${action.kind} ${action.state === 'firing' ? action.severity : action.state}`;
  return [action.type, action.type === 'skip' ? action.basis : action.reason, ...namesOf(action.files)].join(' ');
}

/** An object watched since midnight. Its checks apply the rules in order, with copies that always succeed. */
export function watch(settings: Partial<ObjectSettings> = {}) {
  const object = objectWith(settings);
  const state = emptyState();
  const actions: Action[] = [];
  const entries: Entry[] = [];
  applyEntry(state, { atMs: at('00:00'), facts: [{ type: 'watched' }] });

  const input = (clock: string, found: FileVersion[], options?: CheckOptions) =>
    checkInputWith(object, state, clock, found, options);

  /** Returns the check's actions in short, such as `pull changed a.csv; stale resolved`. */
  function check(clock: string, found: FileVersion[], options?: CheckOptions): string {
    const before = actions.length;
    const listed = input(clock, found, options);
    const seen = { ...listed, hashes: new Map(filesToHash(listed, isComplete).map(({ name, md5 }) => [name, md5])) };
    const { nowMs } = seen;
    const record = (facts: Fact[]) => {
      applyEntry(state, { atMs: nowMs, facts });
      entries.push({ atMs: nowMs, facts });
      actions.push(...actionsOf(object, { atMs: nowMs, facts }));
    };
    const knownDeliveryMs = state.lastDeliveryMs;
    const decision = decide(seen);
    record(factsOf(seen, decision));
    if (decision.pull) {
      const run = planRun(object, decision.pull, { nowMs, entry: state.entries, randomHex: () => '5f3a9c1e' });
      record([{ type: 'commit', run, strays: [] }, ...reportFacts(state, commitVerdicts(object, run), nowMs)]);
    }
    const conclusion = conclude(seen, {
      pullFailure: null,
      readStartedMs: nowMs,
      knownDeliveryMs,
      expectsEvents: true,
    });
    record(closingFacts(seen, conclusion, found));
    return actions.slice(before).map(summary).join('; ');
  }

  return { object, state, actions, entries, input, check };
}

export type Step = [clock: string, found: FileVersion[], expected: string, options?: CheckOptions];
export type Case = [title: string, settings: Partial<ObjectSettings>, steps: Step[]];

/** What each step's check said, beside what it should have said. */
export function play(settings: Partial<ObjectSettings>, steps: Step[]) {
  const { check } = watch(settings);
  return {
    said: steps.map(([clock, found, , options]) => `${clock} ${check(clock, found, options)}`),
    expected: steps.map(([clock, , expected]) => `${clock} ${expected}`),
  };
}
