import { describe, expect, it } from 'vitest';
import { loadedRowsIn } from '../../../src/core/delivery/delivery.js';
import { applyEntry } from '../../../src/core/ledger/fold.js';
import { emptyState } from '../../../src/core/ledger/state.js';
import type { Action } from '../../../src/core/model/actions.js';
import { LoadError, TableMovedError, type LoadRequest, type LoadResult } from '../../../src/core/model/loads.js';
import { ObjectContext } from '../../../src/core/model/objectContext.js';
import type { ObjectSettings } from '../../../src/core/model/settings.js';
import { rulingFacts } from '../../../src/core/policy/rulings.js';
import { planRun } from '../../../src/core/policy/runs.js';
import { LoadTask } from '../../../src/effects/tasks/load.js';
import { TableKeeper } from '../../../src/effects/tasks/tableKeeper.js';
import { StoredLedger } from '../../../src/storage/storedLedger.js';
import { TaskRunner } from '../../../src/streams/taskRunner.js';
import { file, objectWith } from '../../core/builders.js';
import { summary } from '../../e2e/projects.js';
import { MemoryStore } from '../../standins/memoryStore.js';
import { profileOf } from '../../standins/profiles.js';

const ignore = () => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** A file whose name is given with a `!` cannot be read, and one with a `?` fails a check. */
function table(mode: string, settings: Partial<ObjectSettings> = {}) {
  const object = objectWith({ mode: 'incremental', table: { mode, read: {} } as ObjectSettings['table'], ...settings });
  const ledger = new StoredLedger(new MemoryStore(), 'ledger', 'me');
  const tried: string[] = [];
  const commits: (LoadResult & { what: string })[] = [];
  const load = async ({ files, later = [], once, auditor }: LoadRequest) => {
    if (once.after !== (commits.at(-1)?.txn ?? 0)) throw new TableMovedError('moved');
    const what = files.map(({ etag }) => etag).join('+');
    tried.push(what);
    const bad = files.find(({ etag }) => etag.endsWith('!'));
    if (bad) throw new LoadError(`${bad.name}, line 3: too many columns`, bad.name);
    const { record } = auditor.audit(profileOf(files, ({ etag }) => etag.endsWith('?')));
    const loaded = { table: 't', mode: 'append' as const, rows: files.length, version: 0 };
    const under = later.length > 0 ? ` under ${later.map(({ etag }) => etag).join('+')}` : '';
    commits.push({ loaded, record, txn: once.version, firstFile: files[0].destination, what: what + under });
    return commits.at(-1)!;
  };
  const inspect = async () => ({
    txn: commits.at(-1)?.txn ?? 0,
    otherLedgers: [],
    hasRows: true,
    hasForeignRows: false,
  });
  const deps = {
    ledger,
    loader: async () => ({ load, inspect, missingFiles: async () => [], hasHistoryTable: async () => false }) as never,
    probe: async (_, version) => ({ position: 'intact' as const, changes: [], version }),
    deleteFiles: async () => undefined,
    allRuns: async () => [],
  };
  const manifests = { publish: async () => {}, sweep: async () => {} };
  const attemptsWith = (skipUnreadable: boolean, by = object) =>
    new TaskRunner(
      new LoadTask({ ...deps, keeper: new TableKeeper(deps), manifests, skipUnreadable }),
      new ObjectContext(by, { ledger } as never, { now: () => 0, isStopping: () => false, logger } as never),
    );
  const running = attemptsWith(false);

  async function commit(names: string[], by = object) {
    const files = names.map((etag) => file(etag.replace(/[!?]/, ''), '06:00', { etag }));
    const run = planRun(
      by,
      { reason: 'changed', files },
      { nowMs: 0, entry: ledger.state.entries, randomHex: () => `${ledger.state.entries}` },
    );
    await ledger.append(() => ({ atMs: 0, facts: [{ type: 'commit', run, strays: [] }] }));
    return run.id;
  }
  async function drain(attempts = running) {
    const actions: Action[] = [];
    for (let again = true; again;) {
      const outcome = await attempts.attempt();
      actions.push(...outcome.actions);
      again = outcome.againMs === 0;
    }
    return summary(actions, 'orders').join('; ');
  }
  async function rule(ruling: 'approved' | 'rejected', ...runIds: string[]) {
    const facts = rulingFacts({ object, state: ledger.state, nowMs: 0 }, { ruling, runIds });
    await ledger.append(() => ({ atMs: 0, facts }));
    return drain();
  }
  return {
    object,
    ledger,
    tried,
    commits,
    commit,
    drain,
    rule,
    loaded: () => commits.map(({ what }) => what),
    open: () => [...ledger.state.reports.keys()],
    pull: (...names: string[]) => commit(names).then(() => drain()),
    skip: () => drain(attemptsWith(true)),
    restart: (changes: Partial<ObjectSettings> = {}) => drain(attemptsWith(false, { ...object, ...changes })),
  };
}

it('keeps later pulls behind an unreadable file, and does not read it again, until it is corrected', async () => {
  const { pull, tried, ledger } = table('append');
  expect(await pull('a', 'b!')).toBe('load_failed warning');
  expect(ledger.state.reports.get('load_failed')?.message).toMatch(/^b, line 3: .*"landfall load Example\/orders/);
  expect(await pull('c')).toBe('');
  expect(await pull('b')).toBe('load_failed resolved; load append 1; load append 1; load append 1');
  expect(tried).toEqual(['a+b!', 'a', 'c', 'b']);
});

it('skips a whole snapshot that a later one overwrites', async () => {
  const { pull, tried } = table('overwrite', { mode: 'snapshot' });
  await pull('a', 'b!');
  expect(await pull('c')).toBe('load append 1; load_failed resolved');
  expect(tried).toEqual(['a+b!', 'c']);
});

it.each(['script', 'azblob'] as const)(
  'takes the next snapshot of a %s for no correction, but goes on when a person says so',
  async (type) => {
    const { pull, skip } = table('append', { type, mode: 'snapshot' });
    await pull('a!');
    expect(await pull('a')).toBe('');
    expect(await skip()).toBe('load_failed resolved; load append 1');
  },
);

it.each([
  ['append', ['a', 'b']],
  ['overwrite', ['b']],
])('with %s, loads %j of the pulls from before the table, once', async (mode, expected) => {
  const { object, commit, drain, restart, tried } = table(mode);
  for (const name of ['a', 'b']) await commit([name], { ...object, table: undefined });
  await drain().then(() => restart());
  expect(tried).toEqual(expected);
});

describe('a quarantined file', () => {
  it.each([
    ['approved', ['a', 'b?+c', 'd']],
    ['rejected', ['a', 'c', 'd']],
  ] as const)('makes later ones wait until it is %s', async (ruling, expected) => {
    const { pull, rule, loaded, open, restart, tried } = table('merge');
    expect(await pull('a', 'b?', 'c')).toBe('quarantined warning; load append 1');
    expect([await pull('d'), await restart(), tried]).toEqual(['', '', ['a+b?+c', 'a']]);
    await rule(ruling);
    expect([loaded(), open()]).toEqual([expected, []]);
  });

  it('lets later ones go on with continue, and does not replace their rows when it is approved', async () => {
    const { pull, rule, loaded, open } = table('merge', { onViolation: 'continue' });
    await pull('a?', 'b', 'c?');
    await pull('d');
    expect([loaded(), open()]).toEqual([['b', 'd'], ['quarantined']]);
    await rule('approved');
    expect([loaded(), open()]).toEqual([['b', 'd', 'a? under b+d', 'c? under d'], []]);
  });

  it('does not replace its own correction', async () => {
    const { pull, rule, loaded } = table('append', { onViolation: 'continue' });
    await pull('a?');
    await pull('a');
    await rule('approved');
    expect(loaded()).toEqual(['a']);
  });

  it('is reported each time, and must be named where there are several', async () => {
    const { pull, commit, drain, rule, loaded, open } = table('append', { onViolation: 'continue' });
    await pull('a?');
    const second = await commit(['b?']);
    expect(await drain()).toBe('quarantined warning');
    await expect(rule('approved')).rejects.toThrow(/2 quarantined runs. Choose with --run/);

    await rule('approved', second);
    expect([loaded(), open()]).toEqual([['b?'], ['quarantined']]);
  });

  it('is checked again when the settings change', async () => {
    const { pull, restart, loaded } = table('append');
    await pull('a?');
    expect(await restart({ checks: { off: ['Shrink'], allowEmpty: false } })).toBe('');
    expect(await restart({ checks: { off: ['Dates'], allowEmpty: false } })).toBe(
      'load append 1; quarantined resolved',
    );
    expect(loaded()).toEqual(['a?']);
  });

  it.each(['approved', 'rejected'] as const)(
    'needs no second decision when it was %s and is pulled again',
    async (ruling) => {
      const { pull, rule, open, loaded } = table('overwrite', { mode: 'snapshot' });
      await pull('a?');
      expect(await pull('a?')).toBe('');
      await rule(ruling);
      await pull('a?');
      expect([loaded(), open()]).toEqual([ruling === 'approved' ? ['a?', 'a?'] : [], []]);
    },
  );

  it('is superseded under overwrite, and leaves nothing in the state', async () => {
    const { pull, ledger, loaded } = table('overwrite', { mode: 'snapshot' });
    await pull('a?');
    await pull('b?');
    expect(await pull('c')).toBe('load append 1; quarantined resolved');
    expect([loaded(), ledger.state.owed, ledger.state.audits.size]).toEqual([['c'], [], 0]);
  });
});

it("carries on from the first release's loads", () => {
  const state = emptyState();
  state.entries = 6;
  const run = { id: 'r', mode: 'snapshot', files: [file('a.csv')], steps: ['load'] } as never;
  applyEntry(state, { atMs: file('a.csv').modifiedMs, facts: [{ type: 'commit', run, strays: [] }] });
  const load = { type: 'load', runId: 'r', table: 't', mode: 'overwrite', rows: 40, version: 0 } as const;
  applyEntry(state, { atMs: 0, facts: [{ type: 'step_done', step: 'load', runId: 'r' }, load] });
  expect(state.loads).toMatchObject({ txn: 7, newestEntry: 7 });
  expect(loadedRowsIn(state.deliveries)).toEqual([40]);
});
