import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import { httpReceiver } from '../standins/receivers.js';
import { landfall, ofType } from '../support/landfall.js';
import { workbookOf, zipOf } from '../support/workbooks.js';
import { makeLake, typed } from '../tables/lake.js';
import { FOLDER, objectFor, projectWith } from './projects.js';
import { serving } from './serving.js';

const [WORD, NUMBER] = ['Qzmarker', '48151623'];
const MARKER = new RegExp(`${WORD}|${NUMBER}`, 'i');
const as = (type: string, more = {}) => ({ Columns: ['id', { SourceColumn: 'v', SourceDataType: type }], ...more });
const KEYED = { Columns: [{ SourceColumn: 'id', IsPrimaryKey: true }, 'v'] };
const HEADERLESS = `${WORD} Smith,${WORD}@example.com,NL91ABNA04${NUMBER}\nAnn Lee,ann@example.com,NL20INGB0001234567\n`;
const GOOD = { csv: 'id,v\n1,\n', json: '[{"id":1,"v":null},{"id":2,"v":""}]', xml: '<r><o><id>1</id><v/></o></r>' };

/** The file's type, its content, the object's settings, and whether a good delivery comes first. */
const FAULTS: Record<string, [string, string | Promise<Buffer>, object?, boolean?]> = {
  headerless: ['csv', HEADERLESS],
  headerless_listed: ['csv', HEADERLESS, as('string')],
  headerless_later: ['csv', `${WORD},Oslo\nAnn,Rome\n`, {}, true],
  headerless_number: ['csv', `${NUMBER},a\n2,b\n`],
  error_page: ['csv', `No access for ${WORD} here`],
  repeated_key: ['csv', `id,v\n${WORD},a\n${WORD},b\n`, { Mode: 'merge', ...KEYED }],
  condition: [
    'csv',
    `id,v\n${WORD},a\n`,
    { Mode: 'merge', MergeCondition: 'src.id = tgt.id AND src.id + 0 > 0' },
    true,
  ],
  cast_in_condition: [
    'csv',
    `id,v\n${WORD},a\n`,
    { Mode: 'merge', MergeCondition: 'CAST(src.id AS INT) = CAST(tgt.id AS INT)' },
    true,
  ],
  number: ['csv', `id,v\n1,2\n2,${WORD}\n3,3\n`, as('int')],
  number_dropped: ['csv', `id,v\n1,2\n${WORD},${NUMBER}.5\n`, as('int', { MaxBadRows: 1 })],
  no_good_row: ['csv', `id,v\n1,${WORD}\n`, as('boolean')],
  date: ['csv', `id,v\n1,2026-03-02\n2,${WORD}\n3,2026-03-02\n`, as('date')],
  all_dates: ['csv', `id,v\n1,${NUMBER}\n`, as('date')],
  ragged: ['csv', `id,v\n1,a\n2,${WORD},b\n3,c\n`],
  null_key: ['csv', `id,v\n1,a\n,${WORD}\n3,c\n`, KEYED],
  footer: ['csv', `id,v\n1,2\n2,3\n\n${WORD} made this report\n`],
  subtotal: ['csv', `who,v\n${WORD},1.25\n${WORD},2.50\n${WORD} Total,3.75\nB,1.00\n`],
  json_syntax: ['json', `[{"id":1 "${WORD}"}]`],
  json_record: ['json', `["${WORD}"]`],
  json_keys: ['json', `{"${WORD} Smith":[{"id":1}]}`],
  json_keyed: ['json', `{"${WORD}@example.com":{"id":1}}`, {}, true],
  json_corrupt: ['json', `{"id":1}\n{${WORD}\n{"id":2}\n`, { JsonCorruptRecordsMode: 'DROPMALFORMED' }],
  xml_error: ['xml', `<error>No access for ${WORD}</error>`, {}, true],
  xml_envelope: ['xml', `<r><by>${WORD}</by><o><id>1</id></o><o><id>2</id></o></r>`, { RowTag: 'o' }],
  sheet: ['xlsx', workbookOf([{ name: 'S', rows: [['id', 'v'], [1, 2], ...Array(40).fill([2, 3]), [3, 4, WORD]] }])],
  members: ['zip', zipOf({ 'a.csv': 'id,v\n1,a\n', 'b.csv': `${WORD},Oslo\nAnn,Rome\n` })],
};

it('keeps the cells of failing files out of everything that is stored, logged or sent', async () => {
  const receiver = await httpReceiver();
  const faults = Object.entries(FAULTS);
  const objects = faults.map(([name, [type, , settings]]) =>
    objectFor(`${name}.${type}`, { LoadTable: true, BronzeSkipIfSourceUnchanged: true, ...settings }),
  );
  const project = projectWith(FOLDER, objects, { LogLevel: 'debug', Alerts: [{ Type: 'webhook', Url: receiver.url }] });
  for (const [name, [type, , , hasFirst]] of faults) if (hasFirst) project.write(`in/${name}.${type}`, GOOD[type]);
  await landfall(['pull'], project);
  for (const [name, [type, content]] of faults) project.write(`in/${name}.${type}`, await content);

  const pulled = await landfall(['pull', '--json'], project);
  const reported = ofType(pulled.actions, 'report').filter(
    ({ message }) => message.includes('landfall preview') || message.includes('MergeCondition'),
  );
  expect(new Set(reported.map(({ object }) => object))).toEqual(
    new Set(Object.keys(FAULTS).filter((name) => name !== 'xml_envelope')),
  );
  const outputs = [pulled];
  for (const args of [
    ['approve', 'number'],
    ['pull'],
    ['status'],
    ['deliveries', '--json'],
    ['load', 'date', 'number', '--rebuild'],
  ])
    outputs.push(await landfall(args, project));
  // A table's log has the smallest and largest values of its own columns.
  const receipts = (path: string) => readFileSync(project.path(path), 'utf8').split('\n', 1)[0];
  const stored = project.list().flatMap((path) => {
    if (/_delta_log.*json$/.test(path)) return receipts(path);
    return path.startsWith('.landfall/') || path.includes('_tracking') ? project.read(path) : [];
  });
  const texts = [
    ...outputs.flatMap(({ stdout, stderr }) => [stdout, stderr]),
    JSON.stringify(receiver.requests),
    ...stored,
  ];
  expect(receiver.requests.length).toBeGreaterThan(20);
  expect(
    texts.flatMap((text) => text.split('\n')).filter((line) => MARKER.test(line) || line.includes('\\u0001')),
  ).toEqual([]);

  for (const name of [
    'headerless_listed',
    'headerless_later',
    'repeated_key',
    'number',
    'date',
    'footer',
    'json_keys',
    'xml_error',
  ])
    expect((await landfall(['preview', name], project)).stdout, name).toMatch(MARKER);
}, 180_000);

it("keeps them out of a library's error, unless the caller asks", async () => {
  const error = await makeLake(typed({ id: 'integer' }))
    .load(`id\n${WORD}\n`)
    .catch((caught) => caught);
  expect(inspect(error) + JSON.stringify(error)).not.toMatch(MARKER);
  expect([error.messageWithCells, error.suggestions[0].settings]).toEqual([
    expect.stringContaining(WORD),
    { NullValues: [WORD] },
  ]);
});

it('shows them on the page only for the operator key', async () => {
  const env = { LANDFALL_SECRET_OP: 'op-s3cret', LANDFALL_SECRET_PAGE: 'page-s3cret' };
  const project = projectWith(FOLDER, [objectFor('a.csv', { LoadTable: true, ...as('int') })], {
    Http: { Port: 0, Secret: 'page', OperatorSecret: 'op' },
  });
  project.write('in/a.csv', `id,v\n1,2\n2,<b>${WORD}\n3,3\n`);
  const { run, url, text } = await serving({ ...project, env });
  await run.until((all) => ofType(all, 'report').find(({ kind }) => kind === 'quarantined'));
  const viewer = { 'x-landfall-key': env.LANDFALL_SECRET_PAGE };
  const objectPage = await text('/objects/c/a', viewer);
  const paths = [
    '/',
    '/api/objects/c/a',
    '/objects/c/a/preview',
    `/${/objects\/c\/a\/deliveries\/\d+/.exec(objectPage)![0]}`,
  ];
  expect(objectPage).toContain('objects/c/a/preview');
  expect([objectPage, ...(await Promise.all(paths.map((path) => text(path, viewer))))].join()).not.toMatch(MARKER);

  const send = (key: string, more = {}) =>
    fetch(`${url}/objects/c/a/preview`, {
      method: 'POST',
      headers: { ...viewer, ...more },
      body: new URLSearchParams({ key }),
    });
  const refused = [
    await send(env.LANDFALL_SECRET_PAGE),
    await send(env.LANDFALL_SECRET_OP, { 'sec-fetch-site': 'cross-site' }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([403, 403]);
  expect(await (await send(env.LANDFALL_SECRET_OP)).text()).toContain(`line 3: &quot;&lt;b&gt;${WORD}`);
  expect(run.stdout + run.stderr).not.toMatch(MARKER);
});
