import { expect, it } from 'vitest';
import { landfall } from '../support/landfall.js';
import { makeProject } from '../support/project.js';

const YAML = `Connections: [{ ConnectionName: c, ConnectionType: folder, SourceFolder: in }]
Objects:
  - Connection: c
    SourceTable: a.csv
    LoadTable: true
    Columns:
      - { SourceColumn: id, SourceDataType: int }
      - { SourceColumn: Day, SourceDataType: date, TargetColumn: ordered }
`;
const GOOD = 'id,Day,more\n1,2026-03-02,x\n2,,x\n';

it('shows the types and rows of a local file, with neither bronze nor State, and writes nothing', async () => {
  const project = makeProject(YAML, { 'samples/a.csv': GOOD });
  expect(await landfall(['preview', 'a', 'samples/a.csv'], project)).toMatchObject({
    status: 0,
    stdout: `c/a: a.csv, read as a first delivery

Columns and first rows
  id       ordered
  integer  date
  1        2026-03-02
  2        null

Notes
  Columns does not list "more", so that is not loaded.

It would load. It has 2 rows.
`,
  });
  expect(project.list()).toEqual(['landfall.yaml', 'samples/a.csv']);
});

it('gives every problem at once, grouped, and exits with 1', async () => {
  const rows = Array.from({ length: 1000 }, (_, n) => (n % 100 === 50 ? `x${n},a` : n === 777 ? '7' : `${n},a`));
  const project = makeProject(YAML, { 'a.csv': `id,Dag\n${rows.join('\n')}\n` });
  const { status, actions } = await landfall(['preview', 'a', 'a.csv', '--json'], project);
  expect([status, actions]).toMatchObject([
    1,
    [
      {
        wouldLoad: false,
        goodRows: 989,
        badRows: [
          { column: 'id', rows: 10, examples: [{ where: 'line 52', text: 'x50' }, { text: 'x150' }, { text: 'x250' }] },
          { reason: 'there are too few cells', rows: 1, examples: [{ where: 'line 779', text: '7' }] },
        ],
        problems: [
          expect.stringContaining('no column "Day", which Columns lists. It has "Dag"'),
          expect.stringContaining('BadRows'),
        ],
      },
    ],
  ]);
});

it('reads the delivery that is waiting, in the source or in bronze, or else the last one', async () => {
  const project = makeProject(`Bronze: lake\n${YAML}`, { 'in/_': '' });
  const preview = async (...args: string[]) => {
    const before = project.list();
    const { status, actions, stderr } = await landfall(['preview', 'a', '--json', ...args], project);
    expect(project.list()).toEqual(before);
    return { status, stderr, ...(actions[0] as object) };
  };
  expect(await preview()).toMatchObject({ status: 2, stderr: expect.stringContaining('landfall preview c/a FILE') });
  project.write('in/a.csv', GOOD);
  expect(await preview()).toMatchObject({ status: 0, of: 'source', goodRows: 2 });
  await landfall(['pull'], project);
  const loaded = await preview();
  expect(loaded).toMatchObject({ status: 0, of: 'earlier' });
  project.write('in/a.csv', 'id\n3\n');
  await landfall(['pull'], project);
  expect(await preview()).toMatchObject({
    status: 1,
    of: 'waiting',
    problems: [expect.stringMatching(/^Columns: a.csv lacks "ordered"/)],
  });
  expect(await preview('--run', loaded['run'])).toMatchObject({ status: 0, goodRows: 2 });
});
