import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { event, projectText } from '../replay/replaying.js';
import { landfall } from '../support/landfall.js';
import { makeProject } from '../support/project.js';

const repository = { cwd: fileURLToPath(new URL('../..', import.meta.url)) };

const projectWithLog = () =>
  makeProject(projectText([{ SourceTable: 'a.csv', BronzeSkipIfSourceUnchanged: true, UnchangedCheck: 'metadata' }]), {
    'log.json': JSON.stringify([event('06:00', 'a.csv'), event('07:00', 'a.csv')]),
    'other.yaml': projectText([{ SourceTable: 'a.csv' }]),
  });

it('passes the examples', async () => {
  const { status, stdout, stderr } = await landfall(['test', 'examples/scenarios'], repository);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toContain('4 scenarios: 4 passed, 0 failed.');
});

it('saves a scenario, passes it, and shows what a change does to it', async () => {
  const project = projectWithLog();
  const saved = await landfall(['replay', 'log.json', '--save-scenario', 'a', '--from', '2026-03-02 06:30'], project);
  project.write('checks/saved.yaml', saved.stdout);
  const [same, changed, json] = await Promise.all(
    [[], ['-c', 'other.yaml'], ['-c', 'other.yaml', '--json']].map((flags) =>
      landfall(['test', 'checks', ...flags], project),
    ),
  );
  expect(same).toMatchObject({ status: 0, stdout: expect.stringContaining('1 scenario: 1 passed, 0 failed.') });
  expect(changed.status).toBe(1);
  expect(changed.stdout).toMatch(/- .*Type: skip.*checks.saved\.yaml:10\n.*\+ .*Type: pull, Reason: redelivered/);
  expect(JSON.parse(json.stdout)).toMatchObject({
    passed: false,
    differences: [{ line: 10, actual: { type: 'pull' } }],
  });
});

it('saves a scenario as one line of JSON, and runs none while another is missing', async () => {
  const project = projectWithLog();
  const saved = await landfall(['replay', 'log.json', '--save-scenario', 'a', '--json'], project);
  expect(saved.actions).toMatchObject([{ Object: 'c/a', Expect: [{ Type: 'pull' }, { Type: 'skip' }] }]);
  project.write('saved.json', saved.stdout);
  expect((await landfall(['test', 'saved.json'], project)).status).toBe(0);
  const wrong = await landfall(['test', 'saved.json', 'absent.yaml'], project);
  expect(wrong).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('does not exist') });
});
