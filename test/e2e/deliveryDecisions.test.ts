import { expect, it } from 'vitest';
import { landfall, ofType } from '../support/landfall.js';
import { hoursAgo, type Project } from '../support/project.js';
import { csv, deliver, deliveriesOf, FEED, idsIn, jsonOf, tableProject, watching } from './delivering.js';

/**
 * Approves or rejects a delivery with the command. Returns what the form said before, what the command printed, and what
 * the delivery's page says afterwards.
 */
async function decide(project: Project, verb: 'Approve' | 'Reject', index: number) {
  const before = await watching(project);
  const path = (await before.deliveryPages())[index];
  const form = await before.form(verb, path);
  await before.run.stop();
  const { run } = (await deliveriesOf(project))[index];
  const { status, stdout, stderr } = await landfall([verb.toLowerCase(), 'a', '--run', run], project);
  expect(status, stderr).toBe(0);
  return { form: form.words, command: stdout, page: await (await watching(project)).words(path) };
}

function expectAllToSay(said: Record<string, string>, pattern: RegExp) {
  for (const [where, words] of Object.entries(said)) expect.soft(words, where).toMatch(pattern);
}

it.each([
  ['stale', csv(1, 2), 30],
  ['empty', '', 1],
])('releases a hold of a file that is %s with approve, and says so', async (reason, content, ageHours) => {
  const project = tableProject({ LoadTable: false });
  const { actions } = await deliver(project, { 'a.csv': content }, hoursAgo(ageHours));
  const command = expect.stringContaining('landfall approve c/a');
  expect.soft(ofType(actions, 'hold')).toMatchObject([{ reason, release: command }]);
  expect.soft(ofType(actions, 'report')).toMatchObject([{ message: command }]);
  const [held] = await deliveriesOf(project);

  expect(ofType(await jsonOf(project, 'approve', 'a', '--note', 'Kim has asked'), 'pull')).toHaveLength(1);
  expect(held).toMatchObject({ state: 'held', run: null });
  expect(await deliveriesOf(project)).toMatchObject([
    { id: held.id, state: 'landed', run: expect.any(String), reason: expect.stringContaining('Kim has asked') },
  ]);
});

it('says on the page of a hold that it was released, and by which run', async () => {
  const project = tableProject();
  project.write('in/a.csv', csv(1, 2), hoursAgo(30));
  const { run, words, form, deliveryPages } = await watching(project);
  const [path] = await deliveryPages();
  expect(await words(path)).toContain('held');
  await (await form('(?:Release|Approve)')).submit();
  const load = await run.until((all) => ofType(all, 'load')[0]);
  expect.soft(await words(path)).toMatch(/released/i);
  expect.soft(await words(path)).toContain(load.run);
});

it('decides one delivery of a run by its id, and keeps the notes', async () => {
  const project = tableProject(FEED);
  await deliver(project, { '1.csv': csv(1, 1), '2.csv': csv(2, 2), '3.csv': csv(3, 3) });
  const [, second] = await deliveriesOf(project);
  expect(second).toMatchObject({ files: ['2.csv'] });
  await jsonOf(project, 'reject', 'a', '--delivery', second.id, '--note', 'A test file');
  expect(await idsIn(project)).toEqual([1, 3]);
  expect(await deliveriesOf(project)).toMatchObject([
    { state: 'loaded' },
    { id: second.id, state: 'rejected', reason: expect.stringContaining('A test file') },
    { state: 'loaded' },
  ]);

  await jsonOf(project, 'approve', 'a', '--delivery', second.id, '--note', 'It was real');
  expect(await idsIn(project)).toEqual([1, 2, 3]);
  expect((await deliveriesOf(project))[1]).toMatchObject({
    state: 'loaded',
    reason: expect.stringContaining('It was real'),
  });
  expect((await landfall(['explain', 'a'], project)).stdout).toMatch(/A test file[^]*It was real/);
  expect(await landfall(['reject', 'a', '--delivery', '999'], project)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('999'),
  });
});

it('says that the table stays as it is when an old delivery is approved under overwrite', async () => {
  const project = tableProject();
  await deliver(project, { 'a.csv': csv(1, 1) });
  await deliver(project, { 'a.csv': csv(2, 2, 'a', 'w') });
  await jsonOf(project, 'reject', 'a');
  await deliver(project, { 'a.csv': csv(3, 3) });
  expectAllToSay(await decide(project, 'Approve', 1), /stays as it is/);
  expect(await idsIn(project)).toEqual([3]);
  expect((await deliveriesOf(project)).map(({ state }) => state)).toEqual(['loaded', 'superseded', 'loaded']);
});

it('says which file stays when a set is rejected, because a later set has it', async () => {
  const project = tableProject({ SourceFilter: 'csv$', Mode: 'append' });
  await deliver(project, { 'a.csv': csv(1, 1), 'b.csv': csv(2, 2) });
  await deliver(project, { 'b.csv': csv(3, 3) });
  const said = await decide(project, 'Reject', 0);
  expectAllToSay(said, /also has a\.csv/);
  expect.soft(said.page).not.toContain('taken out again');
  expect(await idsIn(project)).toEqual([1, 3]);
});

it('says that the table is empty without its only delivery', async () => {
  const project = tableProject();
  await deliver(project, { 'a.csv': csv(1, 2) });
  expectAllToSay(await decide(project, 'Reject', 0), /\bempty/);
  expect(await idsIn(project)).toEqual([]);
});

it('says that a group has used the delivery that is rejected', async () => {
  const project = tableProject(FEED, { Groups: [{ Name: 'g', Objects: 'a' }] });
  await deliver(project, { '1.csv': csv(1, 1) });
  expect(ofType((await deliver(project, { '2.csv': csv(2, 2) })).actions, 'group_ready')).toHaveLength(1);
  // The command and the page name the group anyway.
  expectAllToSay(await decide(project, 'Reject', 1), /group[^.\n]*\bused\b|\bused\b[^.\n]*group/i);
});

it('advises reject for a file that cannot be appended, since a corrected one would wait behind it', async () => {
  const project = tableProject({ Mode: 'append', Columns: [{ SourceColumn: 'id', SourceDataType: 'int' }, 'v'] });
  await deliver(project, { 'a.csv': csv(1, 1) });
  const [{ message }] = ofType((await deliver(project, { 'a.csv': 'id,v\nx,a\n' })).actions, 'report');
  expect.soft(message).toContain('landfall reject c/a');
  expect.soft(message).not.toContain('Correct the file');
});

it('keeps a snapshot loaded that was pulled twice, rejected and approved', async () => {
  const project = tableProject();
  await deliver(project, { 'a.csv': csv(1, 3) });
  await deliver(project, {});
  const [{ id }] = await deliveriesOf(project);
  await jsonOf(project, 'reject', 'a', '--delivery', id);
  await jsonOf(project, 'approve', 'a', '--delivery', id, '--note', 'It was right');
  await deliver(project, {});
  expect(await deliveriesOf(project)).toMatchObject([
    { state: 'loaded', rows: 3, reason: expect.stringContaining('It was right') },
  ]);
  expect((await landfall(['wait', 'a', '--since', '1h', '--timeout', '1s'], project)).status).toBe(0);
});

it('releases only the held file that is named', async () => {
  const project = tableProject({ ...FEED, LoadTable: false });
  await deliver(project, { '1.csv': '', '2.csv': '' });
  const [first, second] = await deliveriesOf(project);
  const both = await landfall(['approve', 'a', '--delivery', first.id, '--delivery', second.id], project);
  expect(both).toMatchObject({ status: 2, stderr: expect.stringContaining('Give --delivery once') });
  await jsonOf(project, 'approve', 'a', '--delivery', second.id, '--note', 'No orders');
  expect(await deliveriesOf(project)).toMatchObject([
    { id: first.id, state: 'held' },
    { id: second.id, state: 'landed' },
  ]);
  await jsonOf(project, 'approve', 'a');
  expect((await deliveriesOf(project)).map(({ id, reason }) => [id, reason.includes('No orders')])).toEqual([
    [second.id, true],
    [first.id, false],
  ]);
});
