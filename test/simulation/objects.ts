import type { GroupSettings, ObjectSettings } from '../../src/core/model/settings.js';
import { compilePattern } from '../../src/core/util/pattern.js';
import { HOUR_MS, MINUTE_MS } from '../../src/core/util/time.js';
import { objectWith } from '../core/builders.js';
import { scheduleWith } from '../core/schedules.js';
import type { Random } from './random.js';

export const NAMES = ['a.csv', 'b.csv', 'c.csv'];
export const MARKER = 'done';

/** The same base name in two folders is two files. */
export const NAMES_IN_TREE = ['a.csv', 'x/a.csv', 'x/y/c.csv'];

const subfolders = { glob: '**', prefix: '', matches: () => true, leadsTo: () => true, skipped: ['archive'] };

const KINDS: Partial<ObjectSettings>[] = [
  { mode: 'snapshot' },
  { mode: 'snapshot', expectedFiles: NAMES.length },
  { mode: 'snapshot', marker: compilePattern(`^${MARKER}$`) },
  { mode: 'incremental' },
  { mode: 'incremental' },
  { mode: 'incremental', subfolders },
  { mode: 'snapshot', subfolders },
  { mode: 'snapshot', takesLatest: true },
  { mode: 'snapshot', takesLatest: true, subfolders },
];

export const objectNamed = (name: string, settings: Partial<ObjectSettings>) =>
  objectWith({ name, address: { container: 'inbox', folder: name }, ...settings });

const NOTEBOOK = { type: 'notebook', name: 'n' } as ObjectSettings['postNotebook'];
const SCRIPT = { name: 's.js' } as ObjectSettings['script'];
const runSchedule = scheduleWith('*/20 * * * *');

/** Each in one case out of three. */
const chooseSome = (random: Random, ...options: Partial<ObjectSettings>[]): Partial<ObjectSettings> =>
  Object.assign({}, ...options.filter(() => random.chance(1 / 3)));

const STEPS = [
  { table: { mode: 'merge', read: {} } as ObjectSettings['table'] },
  { table: { mode: 'overwrite', read: {} } as ObjectSettings['table'] },
  { postNotebook: NOTEBOOK },
  { postScript: SCRIPT },
];

function chooseScripts(random: Random): ObjectSettings[] {
  const script = {
    type: 'script',
    script: SCRIPT,
    runSchedule,
    filter: compilePattern('.'),
    maxAgeMs: 26 * HOUR_MS,
  } as const;
  return random.chance(0.4)
    ? [objectNamed('api', { ...script, ...chooseSome(random, ...STEPS, { preNotebook: NOTEBOOK }) })]
    : [];
}

export const chooseObjects = (random: Random): ObjectSettings[] => [...chooseWatched(random), ...chooseScripts(random)];

const chooseWatched = (random: Random): ObjectSettings[] =>
  ['orders', 'prices'].map((name) =>
    objectNamed(name, {
      ...random.pick(KINDS),
      ...random.pick([
        { maxAgeMs: 10 * MINUTE_MS, criticalAgeMs: 25 * MINUTE_MS },
        { maxAgeMs: 45 * MINUTE_MS },
        { maxAgeMs: 26 * HOUR_MS },
        // Its deadlines are learned.
        { hasDefaultAge: true },
      ]),
      onViolation: random.pick(['stop', 'continue'] as const),
      skipUnchanged: random.chance(0.5),
      unchangedCheck: random.pick(['md5', 'content', 'metadata'] as const),
      settleMs: 3 * MINUTE_MS,
      ...chooseSome(
        random,
        ...STEPS,
        { preNotebook: NOTEBOOK, runSchedule },
        {
          archive: { folder: `${name}/archive`, pattern: '{filename}_{timestamp}{extension}' },
          sharesArchive: true,
        },
      ),
    }),
  );

export function chooseGroups(random: Random, objects: ObjectSettings[]): GroupSettings[] {
  const place = { id: 'group/both', connection: 'group', name: 'both', tickMs: MINUTE_MS, timeZone: 'UTC' };
  const members = objects.slice(0, 2);
  const withinMs = random.pick([10 * MINUTE_MS, 12 * HOUR_MS]);
  return random.chance(0.6)
    ? [{ ...place, active: true, severity: 'warning', members, withinMs, postScript: SCRIPT }]
    : [];
}
