import { expect, it } from 'vitest';
import type { Action } from '../../../src/core/model/actions.js';
import { LoadError, type LoadRequest } from '../../../src/core/model/loads.js';
import { ObjectContext } from '../../../src/core/model/objectContext.js';
import type { ObjectSettings } from '../../../src/core/model/settings.js';
import { planRun } from '../../../src/core/policy/runs.js';
import { queueFirstLoads } from '../../../src/effects/tasks/firstLoads.js';
import { LoadTask } from '../../../src/effects/tasks/load.js';
import { StoredLedger } from '../../../src/storage/storedLedger.js';
import { TaskRunner } from '../../../src/streams/taskRunner.js';
import { file, objectWith } from '../../core/builders.js';
import { summary } from '../../e2e/projects.js';
import { MemoryStore } from '../../standins/memoryStore.js';

const ignore = () => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** A file whose name is given with a `!` cannot be read. */
function table(mode: string, settings: Partial<ObjectSettings> = {}) {
  const object = objectWith({ mode: 'incremental', table: { mode } as ObjectSettings['table'], ...settings });
  const ledger = new StoredLedger(new MemoryStore(), 'ledger', 'me');
  const tried: string[] = [];
  const load = async ({ files }: LoadRequest) => {
    tried.push(files.map(({ etag }) => etag).join('+'));
    const bad = files.find(({ etag }) => etag.endsWith('!'));
    if (bad) throw new LoadError(`${bad.name}, line 3: too many columns`, bad.name);
    return { table: 't', mode: 'append' as const, rows: files.length, version: 0 };
  };
  const context = new ObjectContext(
    object,
    { ledger } as never,
    { now: () => 0, isStopping: () => false, logger } as never,
  );
  const attemptsWith = (skipUnreadable: boolean) =>
    new TaskRunner(new LoadTask(ledger, async () => ({ load }), { logger, skipUnreadable }), context);
  const running = attemptsWith(false);

  async function commit(names: string[], by = object) {
    const files = names.map((etag) => file(etag.replace('!', ''), '06:00', { etag }));
    const run = planRun(
      by,
      { reason: 'changed', files },
      { nowMs: 0, entry: ledger.state.entries, randomHex: () => '0' },
    );
    await ledger.append(() => ({ atMs: 0, facts: [{ type: 'commit', run, strays: [] }] }));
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
  const pull = (...names: string[]) => commit(names).then(() => drain());
  return { object, ledger, tried, commit, drain, pull, skip: () => drain(attemptsWith(true)) };
}

it('keeps later pulls behind an unreadable file, and does not read it again, until it is corrected', async () => {
  const { pull, tried, ledger } = table('append');
  expect(await pull('a', 'b!')).toBe('load_failed warning');
  expect(ledger.state.reports.get('load_failed')?.message).toMatch(/^b, line 3: .* landfall load Example\/orders/);
  expect(await pull('c')).toBe('');
  expect(await pull('b')).toBe('load append 1; load_failed resolved; load append 1; load append 1');
  expect(tried).toEqual(['a+b!', 'a', 'c', 'b']);
});

it('skips a whole snapshot that a later one overwrites', async () => {
  const { pull, tried } = table('overwrite', { mode: 'snapshot' });
  await pull('a', 'b!');
  expect(await pull('c')).toBe('load_failed resolved; load append 1');
  expect(tried).toEqual(['a+b!', 'c']);
});

it("takes a script's next file for no correction, but goes on when a person says so", async () => {
  const { pull, skip } = table('append', { type: 'script', mode: 'snapshot' });
  await pull('a!');
  expect(await pull('a')).toBe('');
  expect(await skip()).toBe('load_failed resolved; load append 1');
});

it.each([
  ['append', ['a', 'b']],
  ['overwrite', ['b']],
])('with %s, loads %j of the pulls from before the table, once', async (mode, expected) => {
  const { object, ledger, commit, drain, tried } = table(mode);
  for (const name of ['a', 'b']) await commit([name], { ...object, table: undefined });
  expect(await drain()).toBe('');
  for (let times = 0; times < 2; times++) await queueFirstLoads(object, ledger, 0).then(() => drain());
  expect(tried).toEqual(expected);
});
