import { chmodSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { copyTable } from '../../src/tables/copyTable.js';
import { summary } from '../e2e/projects.js';
import { makeLake } from './lake.js';
import { supplier } from './pulls.js';

const INC = { PullMode: 'incremental' };
const MERGE = { Mode: 'merge', UpsertKeyColumns: 'id' };
const FIXED_NAME = { SourceTable: 'orders.csv', SourceFilter: null };
const TYPED = { Columns: [{ SourceColumn: 'id', SourceDataType: 'int' }, 'v'] };
const csv = (...rows: string[]) => `id,v\n${rows.map((row) => `${row}\n`).join('')}`;
const many = (from: number) => csv(...Array.from({ length: 20 }, (_, n) => `${from + n},a`));
const ROW = 'id || v';

function expireCommits({ project }: ReturnType<typeof supplier>) {
  const log = project.path('lake/Tables/orders/_delta_log');
  const names = readdirSync(log);
  const newest = Math.max(...names.filter((name) => name.includes('checkpoint.')).map((name) => parseInt(name, 10)));
  for (const name of names) if (name.endsWith('.json') && parseInt(name, 10) < newest) rmSync(`${log}/${name}`);
}

describe('a delivery that fails', () => {
  it.each([{ Mode: 'append' }, MERGE, { ...INC, ...FIXED_NAME }, { ...INC, ...FIXED_NAME, ...MERGE }])(
    'stays owed with %j, until it is rejected, and can be put back',
    async (settings) => {
      const { deliver, rule, rows, runs, change } = supplier({ ...settings, ...TYPED });
      for (const text of [csv('1,a'), csv('NA,b')]) await deliver(text);
      expect((await deliver(csv('3,c'))).reports).toHaveProperty('load_failed');
      expect((await runs()).map(({ state }) => state)).toEqual(['loaded', 'failed', 'waiting']);
      expect((await rule('rejected')).reports).toEqual({});
      expect(await rows(ROW)).toEqual(['1a', '3c']);

      const { id } = (await runs())[1];
      await expect(rule('approved', id)).rejects.toThrow(/"AA" in the column "id"/);
      expect((await runs())[1].state).toBe('rejected');
      change({ NullValues: 'NA' });
      await rule('approved', id);
      expect(await rows('concat(id, v)')).toEqual(['1a', '3c', 'b']);
    },
  );

  it('for lack of memory names the limit, and is superseded', async () => {
    const { deliver, change, rows } = supplier({ LoadMemoryMB: 1 });
    expect((await deliver(csv('1,a'))).reports.load_failed).toMatch(
      /more memory than LoadMemoryMB, which is 1\b.*landfall reject/,
    );
    change({ LoadMemoryMB: null });
    expect((await deliver(csv('2,a'))).reports).toEqual({});
    expect(await rows(ROW)).toEqual(['2a']);
  });
});

describe('all accepted history is loaded', () => {
  it.each([
    ['the table is deleted', {}, 'orders', (each) => each.remove('lake/Tables')],
    ['TableName changes', {}, 'other', (each) => each.change({ TableName: 'other' })],
    ['LoadTable is switched on', { LoadTable: false }, 'orders', (each) => each.change({ LoadTable: true })],
    ['State is lost', {}, 'orders', (each) => each.remove('.landfall')],
    ['State and the table are lost', {}, 'orders', (each) => each.remove('.landfall', 'lake/Tables')],
  ])('when %s', async (_, settings, table, act) => {
    for (const next of [{}, { 'c.csv': csv('3,c') }]) {
      const each = supplier({ ...INC, ...settings });
      await each.deliver({ 'a.csv': csv('1,old'), 'b.csv': csv('2,b') });
      await each.deliver({ 'a.csv': csv('1,a') });
      each.remove('in/b.csv');
      act(each);
      expect((await each.deliver(next)).reports).toEqual({});
      expect(await each.rows(ROW, table)).toEqual(['1a', '2b', ...('c.csv' in next ? ['3c'] : [])]);
    }
  });

  it('but not into a table that another program has filled, whose rows also survive a reject', async () => {
    const { deliver, change, project, rows, runs, rule } = supplier({ ...INC, LoadTable: false });
    await deliver({ 'a.csv': csv('1,a') });
    const other = makeLake();
    await other.load(csv('1,a'));
    await copyTable({
      source: { store: other.store, path: 'Tables/t' },
      target: { store: new FolderStore(project.path('lake')), path: 'Tables/orders' },
      write: { mode: 'append' },
    });
    change({ LoadTable: true });
    await deliver({ 'b.csv': csv('2,b') });
    await deliver({ 'c.csv': csv('3,c') });
    expect(await rows(ROW)).toEqual(['1a', '2b', '3c']);
    await rule('rejected', (await runs())[1].id);
    expect(await rows(ROW)).toEqual(['1a', '3c']);
  });

  it('or a report says which landed files are missing, until they are fetched again', async () => {
    const { deliver, pass, rebuild, remove, runs, rows } = supplier({ ...INC, ...MERGE });
    await deliver({ 'a.csv': csv('1,open', '2,a') });
    await deliver({ 'b.csv': csv('1,paid') });
    const { destination } = (await runs())[0].files[0];
    remove(`lake/${destination}`);
    await expect(rebuild()).rejects.toThrow(destination);
    remove('lake/Tables');
    expect((await pass()).reports.load_failed).toMatch(/cannot be rebuilt.*missing from bronze.*--refetch/);
    expect((await pass({ flags: { refetch: ['a.csv'] } })).reports).toEqual({});
    expect(await rows(ROW)).toEqual(['1paid', '2a']);
  });
});

it.each([INC, { ...INC, ...FIXED_NAME }, { Mode: 'append' }])(
  'needs no repair and no landed files after a restore, with %j',
  async (settings) => {
    const each = supplier(settings);
    const day = (n: number) =>
      each.deliver('SourceTable' in settings || 'Mode' in settings ? csv(`${n},a`) : { [`${n}.csv`]: csv(`${n},a`) });
    await day(10);
    const restore = each.backUp();
    for (let n = 11; n < 23; n++) await day(n);
    for (const { files } of await each.runs()) each.remove(`lake/${files[0].destination}`);
    expireCommits(each);
    restore();
    expect((await each.pass()).reports).toEqual({});
    expect((await day(23)).reports).toEqual({});
    expect(await each.rows('id')).toEqual(Array.from({ length: 14 }, (_, n) => `${10 + n}`));
  },
);

describe('a rename', () => {
  const renamed = { DataPlatformObjectName: 'sales', TableName: 'orders' };

  it.each([false, true])('carries the ledger over, also when RenamedFrom comes late: %s', async (isLate) => {
    const { deliver, pass, change, rows } = supplier({ ...INC, ...FIXED_NAME });
    for (const row of ['1,a', '2,a']) await deliver(csv(row));
    change(renamed);
    if (isLate) expect((await pass()).reports.load_failed).toContain('set RenamedFrom: c/orders');
    change({ ...renamed, RenamedFrom: 'orders' });
    expect(await pass()).toMatchObject({ ok: true, actions: [] });
    await deliver(csv('3,a'));
    change(renamed);
    expect((await deliver(csv('4,a'))).reports).toEqual({});
    expect(await rows('id')).toEqual(['1', '2', '3', '4']);
    change({});
    await expect(pass()).rejects.toThrow('was renamed to c/sales');
  });

  it('fills the table of the new name', async () => {
    const { deliver, change, rows } = supplier(INC);
    await deliver({ 'a.csv': csv('1,a') });
    change({ DataPlatformObjectName: 'sales', RenamedFrom: 'c/orders' });
    expect(summary((await deliver({ 'b.csv': csv('2,a') })).actions, 'sales')[0]).toBe('pull changed b.csv');
    expect(await rows('id', 'sales')).toEqual(['1', '2']);
  });
});

describe('files that arrive out of order', () => {
  async function late(settings: object, row = '1,open') {
    const each = supplier({ ...INC, ...MERGE, ...settings });
    await each.deliver({ 'd_0302.csv': csv('1,paid') });
    return { ...each, outcome: await each.deliver({ 'd_0301.csv': csv(row, '2,open') }) };
  }

  it.each([{}, { Mode: 'snapshot', SnapshotKeyColumns: 'id', UpsertKeyColumns: null }])(
    'follow SourceOrder across pulls, with %j',
    async (mode) => {
      const { rows, rebuild, outcome } = await late({ SourceOrder: 'name', ...mode });
      expect([outcome.reports, await rows(ROW)]).toEqual([{}, ['1paid', '2open']]);
      await rebuild();
      expect(await rows(ROW)).toEqual(['1paid', '2open']);
      expect(await (await late({ SourceOrder: 'modified', ...mode })).rows(ROW)).toEqual(['1open', '2open']);
    },
  );

  it('are quarantined without it, if they disagree about a row', async () => {
    const { outcome, change, pass, rows } = await late({});
    expect(outcome.reports.quarantined).toMatch(/Order: d_0301.csv came after d_0302.csv.*SourceOrder/);
    change({ SourceOrder: 'name' });
    await pass();
    expect(await rows(ROW)).toEqual(['1paid', '2open']);
    expect((await late({}, '1,paid')).outcome.reports).toEqual({});
  });

  it('leave only the last under overwrite', async () => {
    const { deliver, rows } = supplier({ ...INC, Mode: 'overwrite', SourceOrder: 'name' });
    await deliver({ 'a.csv': csv('1,a'), 'c.csv': csv('3,c') });
    await deliver({ 'b.csv': csv('2,b') });
    expect(await rows(ROW)).toEqual(['3c']);
    expect((await deliver({ 'd.csv': csv('4,d'), 'e.csv': 'Bad Gateway' })).status).toBe('quarantined');
    expect(await rows(ROW)).toEqual(['4d']);
  });
});

describe('a known name', () => {
  it('is skipped if it has the bytes that landed', async () => {
    const { deliver, rows } = supplier({ ...INC, ...MERGE });
    await deliver({ 'd_0301.csv': csv('1,open') });
    await deliver({ 'd_0302.csv': csv('1,paid') });
    expect(summary((await deliver({ 'd_0301.csv': csv('1,open') })).actions, 'orders')).toEqual([
      'skip md5 d_0301.csv',
    ]);
    expect(await rows(ROW)).toEqual(['1paid']);
  });

  it.each([
    [FIXED_NAME, 40, 0],
    [{ OnSameName: 'append' }, 40, 0],
    [{ ...FIXED_NAME, OnSameName: 'replace' }, 20, 20],
  ])('with %j gives %i rows, and replaces %i', async (settings, total, replaced) => {
    const { deliver, rows } = supplier({ ...INC, ...settings });
    await deliver(many(0));
    expect((await deliver(many(20))).actions.at(-1)).toMatchObject({ type: 'load', rows: 20, replaced });
    expect(await rows('id')).toHaveLength(total);
  });

  it('is quarantined where the default looks wrong', async () => {
    const filtered = supplier(INC);
    await filtered.deliver(many(0));
    expect((await filtered.deliver(many(19))).ok).toBe(true);
    expect((await filtered.deliver(many(100))).reports.quarantined).toMatch(/Correction: .* 20 rows .*OnSameName/);
    const fixed = supplier({ ...INC, ...FIXED_NAME });
    await fixed.deliver(csv('1,a'));
    expect((await fixed.deliver(csv('1,a', '2,a'))).reports.quarantined).toMatch(/Duplicate: .*OnSameName: replace/);
  });
});

it('appends each version of a snapshot once, and a rejected one never', async () => {
  const { deliver, pass, rows, rule, runs, rebuild } = supplier({ Mode: 'append' });
  await deliver({ 'a.csv': csv('1,a') });
  await pass();
  await deliver({ 'b.csv': csv('2,b') });
  await pass();
  expect(await rows(ROW)).toEqual(['1a', '2b']);
  expect((await runs()).map(({ state }) => state)).toEqual(['loaded', 'superseded', 'loaded', 'superseded']);
  await rule('rejected', (await runs())[2].id);
  await pass();
  await rebuild();
  expect(await rows(ROW)).toEqual(['1a']);
});

it.each([INC, { ...INC, ...MERGE }, { ...INC, OnSameName: 'append' }])(
  'keeps each ruling when files are fetched again, with %j',
  async (settings) => {
    const { deliver, pass, rows, rule, runs, remove } = supplier(settings);
    await deliver({ 'a.csv': csv('1,a') });
    await deliver({ 'b.csv': csv('2,b') });
    await deliver({ 'c.csv': csv('3,c') });
    await rule('rejected', (await runs())[1].id);
    remove('.landfall');
    expect((await pass({ flags: { refetch: [] } })).reports).toEqual({});
    expect(await rows(ROW)).toEqual(['1a', '3c']);
    await rule('rejected', (await runs())[0].id);
    expect(await rows(ROW)).toEqual(['3c']);
    await expect(rule('rejected', (await runs())[3].id)).rejects.toThrow('only fetched files again');
  },
);

it('hands off no file that is only fetched again', async () => {
  const { project, deliver, put, pass, rule, runs, manifests } = supplier({ ...INC, PostBronzeScript: 'post.mjs' });
  project.write(
    'ingestion_scripts/post.mjs',
    `import { appendFileSync } from 'node:fs';
     export const run = ({ files }) =>
       appendFileSync(new URL('../seen', import.meta.url), files.map(({ name }) => name) + ';');`,
  );
  await deliver({ 'a.csv': csv('1,a') });
  await deliver({ 'b.csv': 'Internal Server Error\n' });
  await rule('rejected', (await runs())[1].id);
  await pass({ flags: { refetch: [] } });
  put({ 'c.csv': csv('3,c') });
  expect((await pass({ flags: { refetch: [] } })).reports).toEqual({});
  expect(project.read('seen')).toBe('a.csv;c.csv;');
  expect(manifests().map(({ verdict }) => verdict)).toEqual(['accepted', 'rejected', 'superseded', 'accepted']);
});

it('appends the same bytes again after a rejected delivery, also in a rebuild', async () => {
  const { deliver, rows, rule, runs } = supplier({ ...INC, ...FIXED_NAME });
  for (const row of ['1,a', '2,b', '1,a']) await deliver(csv(row));
  await rule('rejected', (await runs())[1].id);
  expect(await rows(ROW)).toEqual(['1a', '1a']);
});

it.each([INC, { ...INC, ...FIXED_NAME }, { Mode: 'overwrite' }, MERGE])(
  'does not append a snapshot that was loaded with %j',
  async (settings) => {
    const { deliver, change, pass, rows } = supplier(settings);
    await deliver(csv('1,a'));
    change({ PullMode: 'snapshot', Mode: 'append', UpsertKeyColumns: null });
    await pass();
    expect((await deliver(csv('2,b'))).reports).toEqual({});
    expect(await rows(ROW)).toEqual(['1a', '2b']);
  },
);

it('takes over a ruling that a restored State lacks', async () => {
  const { deliver, backUp, pass, rows, rule, runs } = supplier(INC);
  for (const n of [1, 2]) await deliver({ [`${n}.csv`]: csv(`${n},a`) });
  const restore = backUp();
  await rule('rejected', (await runs())[0].id);
  restore();
  await pass();
  expect([(await runs())[0].state, await rows(ROW)]).toEqual(['rejected', ['2a']]);
});

it('keeps the report of a failed run open during a rebuild', async () => {
  const { deliver, rebuild } = supplier({ ...INC, ...TYPED });
  await deliver({ 'a.csv': csv('1,a') });
  await deliver({ 'b.csv': csv('x,b', '2,b') });
  expect((await rebuild()).actions.filter(({ type }) => type === 'report')).toEqual([]);
});

it('goes back to the delivery before one that is rejected under overwrite', async () => {
  const { deliver, rows, rule, runs } = supplier();
  for (const text of [csv('1,a'), 'id,v,junk\n2,b,x\n']) await deliver(text);
  await rule('rejected', (await runs())[1].id);
  expect(await rows('t::VARCHAR')).toEqual([expect.stringMatching(/^\{'id': 1, 'v': a, '_source_file'/)]);
  expect((await deliver(csv('3,c'))).reports).toEqual({});
});

it('refuses a default Mode that has changed, until Mode is set', async () => {
  const { deliver, change, pass, rows } = supplier(INC);
  await deliver({ 'a.csv': csv('1,a') });
  change({ PullMode: 'snapshot', SourceFilter: '^b' });
  expect((await deliver({ 'b.csv': csv('2,b') })).reports.load_failed).toContain(
    'Mode append, and the default is now overwrite',
  );
  change({ PullMode: 'snapshot', SourceFilter: '^b', Mode: 'append' });
  expect((await pass({})).reports).toEqual({});
  expect(await rows(ROW)).toEqual(['1a', '2b']);
});

describe('unchanged means the same bytes', () => {
  const SKIPS = { BronzeSkipIfSourceUnchanged: true, LoadTable: false };

  it.each([
    [SKIPS, 'pull changed'],
    [{ ...SKIPS, ...INC }, 'pull changed'],
    [{ ...SKIPS, UnchangedCheck: 'metadata' }, 'skip size'],
  ])('with %j, a new price of the same size gives: %s', async (settings, action) => {
    const { deliver } = supplier(settings);
    await deliver(csv('1,10'));
    expect(summary((await deliver(csv('1,12'))).actions, 'orders')).toEqual([`${action} orders.csv`]);
  });

  it('on a disk, even if the size and the time are the same', async () => {
    const { deliver, pass, project, rows } = supplier(INC);
    await deliver(csv('1,10'));
    const path = project.path('in/orders.csv');
    const { mtimeMs } = statSync(path);
    chmodSync(path, 0o600);
    expect(summary((await pass()).actions, 'orders')).toEqual(['skip md5 orders.csv']);
    writeFileSync(path, csv('1,12'));
    utimesSync(path, mtimeMs / 1000, mtimeMs / 1000);
    await pass();
    expect(await rows('v')).toEqual(['12']);
  });
});
