import { expect, it, onTestFinished } from 'vitest';
import { CapacityFullError } from '../../../src/core/model/tasks.js';
import { FabricApi } from '../../../src/effects/fabric/api.js';
import { FabricJobs, JobEndedError } from '../../../src/effects/fabric/jobs.js';
import { startFabric } from '../../standins/fabric.js';
import { eventually } from '../../support/landfall.js';
import { depsWith } from '../scripts/running.js';

const credential = async () => ({ getToken: async () => ({ token: 't', expiresOnTimestamp: Infinity }) });
const newJobs = () => new FabricJobs(new FabricApi(credential, { firstRetryMs: 1 }), depsWith().logger, 4);
const [START, POLL] = [/^POST .*instances$/, /^GET .*instances/];

async function setUp(settings = {}) {
  const fabric = await startFabric('a', 'b', 'Load');
  onTestFinished(fabric.stop);
  const parameters = { Param001: '007' };
  const notebook = {
    type: 'notebook',
    name: 'load',
    workspace: 'Sales',
    parameters,
    timeoutMs: 30_000,
    apiUrl: fabric.url,
    ...settings,
  };
  const jobs = newJobs();
  const start = () => jobs.start(notebook, { ManifestPath: 'Files/m.json' });
  const finish = (location: string, options = {}) =>
    jobs.finish(notebook, location, { startedMs: Date.now(), ...options });
  const times = (pattern: RegExp) => fabric.requests.filter(({ line }) => pattern.test(line)).map(({ atMs }) => atMs);
  return { fabric, notebook, start, finish, times, run: async () => finish(await start()) };
}

it('finds names on later pages, once, and passes the parameters', async () => {
  const { fabric, run, times } = await setUp();
  fabric.plan.push(['NotStarted', 'InProgress', 'Completed'], ['Deduped']);
  expect([await run(), await run()]).toEqual(['completed', 'deduped']);
  expect(fabric.jobs[0]).toMatchObject({
    notebook: 'Load',
    parameters: { Param001: '007', ManifestPath: 'Files/m.json' },
  });
  expect(times(/(workspaces|items)$/)).toHaveLength(4);
});

it('lists nothing when it has ids', async () => {
  const { fabric, notebook, start } = await setUp();
  Object.assign(notebook, { workspace: fabric.workspace.id, name: fabric.notebooks[0].id });
  await start();
  expect(fabric.requests).toHaveLength(1);
});

it('says which name it cannot find, and finds a notebook that was recreated', async () => {
  const { fabric, notebook, start } = await setUp({ workspace: 'Sale' });
  await expect(start()).rejects.toThrow(
    'load was not started: the identity sees no workspace named "Sale", only Finance',
  );
  notebook.workspace = 'Sales';
  await start();
  fabric.notebooks[2].id = 'another';
  await expect(start()).rejects.toThrow('HTTP 404, ItemNotFound, request r-1');
  expect(await start()).toContain('/another/');
});

it('gives the status and the code as the cause, without the id of the request', async () => {
  const { fabric, notebook, start } = await setUp({ workspace: 'Sale' });
  await expect(start()).rejects.toMatchObject({ cause: 'workspace_missing' });
  notebook.workspace = 'Sales';
  await start();
  fabric.notebooks[2].id = 'another';
  await expect(start()).rejects.toMatchObject({ cause: '404 ItemNotFound' });
});

it('waits as long as Fabric asks', async () => {
  const { fabric, run, times } = await setUp();
  fabric.retryAfter = '0.3';
  fabric.faults.push({ on: START, status: 429, headers: { 'retry-after': '0.3' } });
  await run();
  const all = times(/instances/);
  expect(all.slice(1).map((ms, index) => ms - all[index] > 290)).toEqual([true, true, true]);
});

it('keeps to a long Retry-After also when it is asked again', async () => {
  const { fabric, start, times } = await setUp();
  fabric.faults.push({ on: START, status: 429, headers: { 'retry-after': '3600' } });
  await expect(start()).rejects.toThrow('HTTP 429');
  await expect(start()).rejects.toThrow('HTTP 429');
  expect(times(START)).toHaveLength(1);
});

it('rides out passing faults while it polls, but never repeats a start that may have worked', async () => {
  const { fabric, run } = await setUp();
  fabric.faults.push({ on: START, status: 502 }, ...[404, 503, undefined, 429].map((status) => ({ on: POLL, status })));
  await expect(run()).rejects.toThrow('HTTP 502');
  expect([await run(), fabric.jobs.length, fabric.faults]).toEqual(['completed', 1, []]);
});

it.each([
  ['Failed', 'the notebook load failed: Cell 3 raised (JobInstanceStatusFailed)', 'job_failed JobInstanceStatusFailed'],
  ['Cancelled', 'the notebook load was cancelled in Fabric', 'job_cancelled'],
] as const)('ends a job that is %s', async (status, message, cause) => {
  const { fabric, run } = await setUp();
  fabric.plan.push([status]);
  await expect(run()).rejects.toEqual(new JobEndedError(message, { cause }));
});

it('tells a job that is unknown from one that cannot be reached', async () => {
  const { fabric, start, finish } = await setUp();
  const location = await start();
  await expect(finish(`${location}0`)).rejects.toBeInstanceOf(JobEndedError);
  await fabric.stop();
  await expect(finish(location)).rejects.toMatchObject({
    name: 'LandfallError',
    message: expect.stringMatching(/may still be running: .* cannot be reached: .*ECONNREFUSED/),
    cause: 'ECONNREFUSED',
  });
});

it('leaves a job running on an abort, and takes it up in another process, however late', async () => {
  const { fabric, notebook, start, finish } = await setUp();
  fabric.plan.push(['InProgress']);
  const [location, abort] = [await start(), new AbortController()];
  const waiting = finish(location, { signal: abort.signal });
  await eventually(() => fabric.jobs[0].polls > 0);
  abort.abort();
  await expect(waiting).rejects.toMatchObject({ name: 'LandfallError' });
  expect(fabric.jobs[0].statuses).toEqual(['InProgress']);
  fabric.jobs[0].statuses = ['Completed'];
  expect(await newJobs().finish(notebook, location, { startedMs: 0 })).toBe('completed');
});

it('cancels a job at its time limit, unless it ends just then', async () => {
  const { fabric, run } = await setUp({ timeoutMs: 100 });
  fabric.retryAfter = '3600';
  fabric.plan.push(['InProgress'], ['InProgress']);
  await expect(run()).rejects.toEqual(
    new JobEndedError('the notebook load timed out after 0.1 s (NotebookTimeout), and was cancelled', {
      cause: 'job_timed_out',
    }),
  );
  expect(fabric.jobs[0].statuses).toEqual(['Cancelled']);
  fabric.faults.push({ on: /cancel$/, status: 403 });
  await expect(run()).rejects.toThrow(/may still be running: it timed out .* could not be cancelled/);
  expect(await run()).toBe('completed');
});

it('sends its token nowhere else', async () => {
  const { fabric, run, finish } = await setUp();
  const elsewhere = await startFabric();
  onTestFinished(elsewhere.stop);
  fabric.jobOrigin = elsewhere.url;
  expect(await run()).toBe('completed');
  fabric.faults.push({ on: POLL, status: 307, headers: { location: elsewhere.url } });
  await expect(run()).rejects.toThrow('HTTP 307');
  await expect(finish(`${elsewhere.url}/v1/job`)).rejects.toBeInstanceOf(JobEndedError);
  expect(elsewhere.requests).toEqual([]);
});

it('knows a full capacity, whether the request is refused or the job fails', async () => {
  const { fabric, run } = await setUp();
  fabric.plan.push(['FailedForCapacity']);
  await expect(run()).rejects.toBeInstanceOf(CapacityFullError);
  fabric.faults.push({ on: START, status: 430 });
  await expect(run()).rejects.toBeInstanceOf(CapacityFullError);
  expect(await run()).toBe('completed');
});
