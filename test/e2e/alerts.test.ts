import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createProcessor, loadConfig } from '../../src/index.js';
import { MARKUP } from '../sinks/sending.js';
import { httpReceiver, mailReceiver } from '../standins/receivers.js';
import { eventually, landfall, ofType, startRun } from '../support/landfall.js';
import { hoursAgo } from '../support/project.js';
import { FOLDER, objectFor, projectWith } from './projects.js';

function staleProject(main: object, names = ['a']) {
  const settings = { SourceFilter: 'csv$', BronzeLoadViolationAction: 'continue' };
  const objects = names.map((name) => objectFor(name, settings));
  const project = projectWith(FOLDER, objects, main);
  project.write(`in/${MARKUP}`, 'old', hoursAgo(30));
  return project;
}

const states = (requests) => requests.map(({ json }) => json.state);

it('run: a sink that hangs blocks nothing, and gets everything it missed after a crash', async () => {
  const receiver = await httpReceiver();
  receiver.respond = (response, { path }) => path === '/hush' || response.end();
  const project = staleProject({
    LogLevel: 'debug',
    Alerts: [
      { Type: 'webhook', Secret: 'hanging', TimeoutSeconds: 5 },
      { Type: 'webhook', Url: `${receiver.url}/well` },
    ],
    Heartbeat: { Url: `${receiver.url}/beat` },
  });
  const first = startRun({ ...project, env: { LANDFALL_SECRET_HANGING: `${receiver.url}/hush` } });
  await first.until(() => receiver.at('/well').length === 1 && receiver.at('/hush').length > 0);
  project.write(`in/${MARKUP}`, 'fresh');
  await first.until((actions) => ofType(actions, 'pull').length === 2 && receiver.at('/well').length === 2);
  await first.until(() => receiver.at('/beat').length > 1);
  await first.kill();

  const second = startRun({ ...project, env: { LANDFALL_SECRET_HANGING: `${receiver.url}/rotated` } });
  await second.until(() => receiver.at('/rotated').length === 2);
  expect(await second.stop()).toBe(0);
  expect(states(receiver.at('/rotated'))).toEqual(['firing', 'resolved']);
  expect(receiver.at('/rotated')[0].json.id).toBe(receiver.at('/hush')[0].json.id);
  const stored = project.list('.landfall').map((file) => project.read('.landfall', file));
  expect([first.stderr, second.stderr, ...stored].join()).not.toContain(receiver.url.replace('http://', ''));
});

it('pull: sends once, in one message, not in a dry run, and keeps what a sink fails to accept', async () => {
  const [receiver, smtp] = [await httpReceiver(), await mailReceiver()];
  receiver.respond = (response) => response.writeHead(429, { 'retry-after': '600' }).end();
  const Alerts = [
    { Type: 'slack', Url: receiver.url },
    { Type: 'email', Url: smtp.url, From: 'l@example.com', To: 'ops@example.com' },
  ];
  const project = staleProject({ Alerts }, ['a', 'b', 'c']);
  await landfall(['pull', '--dry-run'], project);
  expect([receiver.requests, smtp.mails]).toEqual([[], []]);
  expect(await landfall(['pull'], project)).toMatchObject({ status: 0, stderr: expect.stringContaining('429') });
  receiver.respond = (response) => response.end();
  await landfall(['pull'], project);
  expect(receiver.requests.map(({ json }) => json.text)).toEqual(['c: 3 warning', 'c: 3 warning']);
  expect(smtp.mails.map(({ body }) => body.split(MARKUP).length - 1)).toEqual([3]);
});

it("alerts test: prints each sink's result, with the manual's custom sink among them", async () => {
  const receiver = await httpReceiver();
  receiver.respond = (response, { path }) => response.writeHead(path === '/hush' ? 404 : 202).end();
  const project = staleProject({
    Alerts: [
      { Type: 'teams', Name: 'chat', Url: `${receiver.url}/hush` },
      { Type: 'pagerduty', Url: `${receiver.url}/pd`, KeySecret: 'pd' },
      { Type: 'module', Path: 'tickets.mjs' },
    ],
  });
  const manual = readFileSync(new URL('../../docs/alerts.md', import.meta.url), 'utf8');
  project.write('tickets.mjs', /```js\n(\/\/ tickets\.mjs.*?)```/s.exec(manual)![1]);
  const env = { LANDFALL_SECRET_PD: 'key', TICKETS_URL: `${receiver.url}/tickets` };
  const { status, actions } = await landfall(['alerts', 'test', '--json'], { ...project, env });
  expect(status).toBe(1);
  expect(actions).toEqual([
    { sink: 'chat', type: 'teams', ok: false, error: 'it answered 404 Not Found' },
    { sink: 'pagerduty-pd', type: 'pagerduty', ok: true },
    { sink: 'module-tickets', type: 'module', ok: true },
  ]);
  expect(receiver.at('/hush')[0].body).toContain('TEST');
  expect(receiver.at('/pd').map(({ json }) => json.event_action)).toEqual(['trigger', 'resolve']);
  expect(receiver.requests.find(({ method }) => method === 'PUT')!.json).toMatchObject({ open: true });
  expect(project.list('.landfall')).toEqual([]);
});

it('addSink: retries a sink that throws, and sends no more once unsubscribed', async () => {
  const project = staleProject({ LogLevel: 'silent' });
  const processor = createProcessor(loadConfig(project.path('landfall.yaml')));
  onTestFinished(() => processor.stop());
  const removed = vi.fn();
  const flaky = { send: vi.fn().mockRejectedValueOnce(new Error('not now')) };
  const unsubscribe = processor.addSink(removed);
  processor.addSink(flaky);
  await processor.start();
  await eventually(() => flaky.send.mock.calls.length === 2);
  unsubscribe();
  project.write(`in/${MARKUP}`, 'fresh');
  await eventually(() => flaky.send.mock.calls.length === 3);
  expect(flaky.send.mock.calls.map(([{ state }]) => state)).toEqual(['firing', 'firing', 'resolved']);
  expect(removed.mock.calls).toMatchObject([[{ kind: 'stale', state: 'firing', files: [{ name: MARKUP }] }, {}]]);
  expect(() => processor.addSink({} as never)).toThrow(/send method/);
});

it('resolves the reports of an object that is switched off, once, and raises them again when it is back', async () => {
  const receiver = await httpReceiver();
  const project = staleProject({ LogLevel: 'silent', Alerts: [{ Type: 'webhook', Url: receiver.url }] });
  async function runUntil(requests: number, IsActive: boolean) {
    project.write('switch.json', JSON.stringify({ Defaults: { IsActive } }));
    const processor = createProcessor(loadConfig([project.path('landfall.yaml'), project.path('switch.json')]));
    onTestFinished(() => processor.stop());
    await processor.start();
    await eventually(() => receiver.requests.length >= requests);
    await processor.stop();
  }
  await runUntil(1, true);
  receiver.respond = (response) => response.writeHead(429, { 'retry-after': '600' }).end();
  await runUntil(2, false);
  receiver.respond = (response) => response.end();
  await runUntil(3, false);
  await runUntil(4, true);
  expect(states(receiver.requests)).toEqual(['firing', 'resolved', 'resolved', 'firing']);
  const [fired, refused, resolved] = receiver.requests.map(({ json }) => json);
  expect(resolved).toMatchObject({ id: refused.id, key: fired.key, message: expect.stringContaining('switched off') });
});
