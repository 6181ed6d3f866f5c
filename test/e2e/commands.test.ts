import { describe, expect, it } from 'vitest';
import { landfall } from '../support/landfall.js';
import { hoursAgo, makeProject, type Project } from '../support/project.js';
import { FOLDER, landed, objectFor, projectWith, summary } from './projects.js';

/** The exit status, then what was done for the object `a`. */
async function pull(project: Project, ...args: string[]) {
  const { status, actions } = await landfall(['pull', '--json', ...args], project);
  return [status, ...summary(actions, 'a')];
}

describe('pull', () => {
  it('ends with a line per object that says what happened and why', async () => {
    const project = projectWith(FOLDER, [
      ...['good.csv', 'old.csv', 'empty.csv', 'absent.csv'].map((name) => objectFor(name)),
      objectFor('part.csv', { ExpectedFiles: 2 }),
      objectFor('off.csv', { IsActive: false }),
      objectFor('lost.csv', { SourceFolder: 'elsewhere' }),
    ]);
    for (const name of ['good', 'part']) project.write(`in/${name}.csv`, 'x');
    project.write('in/old.csv', 'x', hoursAgo(30));
    project.write('in/empty.csv', '');
    const { status, stdout, stderr } = await landfall(['pull'], project);
    expect([status, stderr]).toEqual([1, '']);
    expect(stdout.trimEnd().split('\n').slice(-7)).toEqual(
      [
        /^c\/good +pulled +1 file, 1 B \(first run\)$/,
        /^c\/old +held .*landfall approve c\/old/,
        /^c\/empty +held .*landfall approve c\/empty/,
        /^c\/absent +no files +nothing in .* matches/,
        /^c\/part +waiting .*1 of 2 files/,
        /^c\/off +off /,
        /^c\/lost +failed .*elsewhere does not exist/,
      ].map((line) => expect.stringMatching(line)),
    );
  });

  it('writes nothing in a dry run, skips what is unchanged, and pulls it when forced', async () => {
    const project = projectWith(FOLDER, [objectFor('a.csv', { BronzeSkipIfSourceUnchanged: true }), objectFor('b')]);
    project.write('in/a.csv', 'x');
    project.write('in/b', 'x');
    expect(await pull(project, '--dry-run')).toEqual([0, 'pull first_run a.csv']);
    expect(project.list()).toEqual(['in/a.csv', 'in/b', 'landfall.yaml']);
    expect(await pull(project, 'a')).toEqual([0, 'pull first_run a.csv']);
    expect(await pull(project, 'c/a')).toEqual([0, 'skip etag a.csv']);
    expect(await pull(project, 'A', '--force')).toEqual([0, 'pull forced a.csv']);
    expect(landed(project)).toHaveLength(2);
  });

  it('holds a stale file until it is released, and fails while it is stale even when unchanged', async () => {
    const project = projectWith(FOLDER, [objectFor('a.csv', { BronzeSkipIfSourceUnchanged: true })]);
    project.write('in/a.csv', 'x', hoursAgo(30));
    expect(await pull(project)).toEqual([1, 'hold stale a.csv', 'stale warning']);
    expect([await pull(project), landed(project)]).toEqual([[1, 'stale warning'], []]);
    expect(await pull(project, '--skip-stale-check')).toEqual([0, 'pull first_run a.csv']);
    expect(await pull(project)).toEqual([1, 'skip etag a.csv', 'stale warning']);
  });

  it('pulls a stale file with `continue`, and an incremental version only once', async () => {
    const settings = { BronzeLoadViolationAction: 'continue', PullMode: 'incremental' };
    const project = projectWith(FOLDER, [objectFor('a.csv', settings)]);
    project.write('in/a.csv', 'x', hoursAgo(30));
    expect(await pull(project)).toEqual([0, 'pull first_run a.csv', 'stale warning']);
    expect(await pull(project, '--force')).toEqual([0]);
  });
});

it.each([
  [['pull', 'oders'], /The nearest is orders/],
  [['pull', '--forse'], /unknown option/],
  [['run', '-c', 'absent.yaml'], /absent\.yaml:1: error: The file does not exist/],
  [[], /Usage: landfall/],
])('exits with 2 and one clear message for %j', async (args, message) => {
  const { status, stdout, stderr } = await landfall(args, projectWith(FOLDER, [objectFor('orders.csv')]));
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});

it('validate fails on errors, and on warnings only with --strict', async () => {
  const project = projectWith(FOLDER, [objectFor('a.csv', { Exclude: 'x' })]);
  const [lenient, strict, broken] = await Promise.all([
    landfall(['validate'], project),
    landfall(['validate', '--strict'], project),
    landfall(['validate', '--json'], makeProject('TickSeconds: often')),
  ]);
  expect([lenient.status, strict.status, broken.status]).toEqual([0, 2, 2]);
  expect(lenient.stdout).toMatch(/Exclude: .*SourceExclude/);
  const { valid, diagnostics } = JSON.parse(broken.stdout);
  expect(valid).toBe(false);
  expect(diagnostics).toContainEqual(expect.objectContaining({ level: 'error', line: 1, key: 'TickSeconds' }));
  expect(project.list()).toEqual(['landfall.yaml']);
});

it('names the new key for an old one once per process', async () => {
  const objects = ['a', 'b'].map((name) => objectFor(name, { MaxFileAgeHours: 3 }));
  const { stderr } = await landfall(['pull'], projectWith(FOLDER, objects));
  expect(stderr.match(/is now BronzeMaxFileAgeHours/g)).toHaveLength(1);
});
