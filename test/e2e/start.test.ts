import { expect, it } from 'vitest';
import { landfall, ofType, startRun } from '../support/landfall.js';
import { makeProject } from '../support/project.js';

it('writes a project that validates, pulls and runs', async () => {
  const { cwd, path, write } = makeProject('', { 'my project/.gitignore': 'mine\n' });
  const created = { cwd: path('my project') };
  const written = await landfall(['init', 'my project'], { cwd });
  expect(written.stdout).toContain("cd 'my project'");
  expect(written.stdout).not.toContain('.gitignore');

  const validated = await landfall(['validate', '--strict', '--json'], created);
  expect(JSON.parse(validated.stdout)).toEqual({ valid: true, objects: ['local/orders'], diagnostics: [] });
  expect((await landfall(['pull', '--json'], created)).actions).toMatchObject([{ type: 'pull', reason: 'first_run' }]);

  const run = startRun(created);
  write('my project/inbox/orders.csv', 'new\n');
  expect(await run.until((actions) => ofType(actions, 'pull')[0])).toMatchObject({ reason: 'changed' });
});

it('writes nothing into an existing project', async () => {
  const project = makeProject('Bronze: mine\n');
  expect(await landfall(['init'], project)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('landfall.yaml'),
  });
  expect([project.list(), project.read('landfall.yaml')]).toEqual([['landfall.yaml'], 'Bronze: mine\n']);
});

it('shows, saves and lists settings, and never an address', async () => {
  const project = makeProject(`Heartbeat: { Url: 'https://example.com/hidden-part' }
Connections: [{ ConnectionName: c, ConnectionType: folder, SourceFolder: inbox }]
Objects:
  - { Connection: c, SourceTable: a.csv, WindowQuietSeconds: 7 }
  - { Connection: c, SourceTable: b.csv }
`);
  const config = (...args) => landfall(['config', ...args], project);
  const [shown, saved, options, schema] = await Promise.all([
    config('show', 'A'),
    config('save', 'all.yaml'),
    config('options'),
    config('schema'),
  ]);
  expect(shown.stdout).toMatch(/WindowQuietSeconds +7 +landfall\.yaml:4 \(object\)/);
  expect(shown.stdout).not.toContain('c/b');
  expect(saved.stdout).toContain('The file contains Heartbeat.Url in plain text');
  expect(JSON.stringify([shown, saved])).not.toContain('hidden-part');
  expect(options.stdout).toContain('WindowQuietSeconds (number; default: 5)');
  expect(JSON.parse(schema.stdout).definitions.main.properties).toHaveProperty('Bronze');
});
