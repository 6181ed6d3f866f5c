import { rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { supplier } from './pulls.js';

const INCREMENTAL = { PullMode: 'incremental' };
const rows = (amount: number, from = 0) =>
  `id,v\n${Array.from({ length: amount }, (_, n) => `${from + n},a\n`).join('')}`;
const GOOD = {
  csv: 'id,v\n1,a\n',
  json: '[{"id":1,"v":"a"}]',
  xml: '<orders><order><id>1</id><v>a</v></order></orders>',
};
const SOAP =
  '<s:Envelope xmlns:s="x"><s:Body><s:Fault><faultcode>Server</faultcode><faultstring>No</faultstring></s:Fault></s:Body></s:Envelope>';
const KEYED = { Columns: [{ SourceColumn: 'id', IsPrimaryKey: true }, 'v'] };

it.each([
  ['Empty', 'csv', 'id,v\n', {}],
  ['Empty', 'csv', '\n', {}],
  ['Empty', 'csv', '\ufeff', {}],
  ['Empty', 'csv.gz', '', {}],
  ['Empty', 'json', '[]', {}],
  ['Empty', 'json', '[{"id":null,"v":null}]', {}],
  ['Empty', 'xml', '<orders/>', {}],
  ['Empty', 'xml', '<error code="500"/>', { Mode: 'append', AllowEmpty: true }],
  ['Empty', 'xml', '<error>Busy</error>', { Mode: 'append' }],
  ['Empty', 'xml', SOAP, { Mode: 'append', RowTag: 'order' }],
  ['Columns', 'csv', 'Internal Server Error', { Mode: 'append' }],
  ['Columns', 'csv', 'Internal Server Error', { Mode: 'merge', UpsertKeyColumns: 'id' }],
  ['Columns', 'csv', 'Internal Server Error', KEYED],
  ['Columns', 'csv', '<html><body>Bad gateway</body></html>', {}],
  ['Columns', 'csv', '1,a\n2,b\n', {}],
  ['Columns', 'csv', 'x,a\ny,b\n', {}],
  ['Columns', 'csv', 'id,value\n1,a\n', {}],
  ['Columns', 'json', '{"message":"Unauthorized"}', {}],
  ['Columns', 'json', '{"error":{"code":401}}', {}],
  ['Columns', 'json', '[{"id":1,"value":"a"}]', {}],
  ['Columns', 'json', '[{"id":1}]', KEYED],
  ['Columns', 'xml', SOAP, {}],
  ['Columns', 'xml', '<error><code>500</code><text>Busy</text></error>', {}],
  ['Shrink', 'csv', GOOD.csv.replace('1,a\n', ''), { MinRows: 1, Mode: 'append' }],
])('%s quarantines the %s %j with %j, and the table stays as it was', async (check, type, bad, settings) => {
  const { deliver, table, manifests } = supplier(settings);
  const fileOf = (text: string) => ({ [`orders.${type}`]: type.endsWith('.gz') ? gzipSync(text) : text });
  await deliver(fileOf(GOOD[type.replace('.gz', '')]));
  const before = table();
  expect(await deliver(fileOf(bad))).toMatchObject({ status: 'quarantined', ok: false, failedChecks: [check] });
  expect(table()).toEqual(before);
  expect(manifests()).toMatchObject([
    { verdict: 'accepted' },
    { verdict: 'quarantined', findings: [{ evidence: [{ check }] }] },
  ]);
});

describe('Empty', () => {
  it('passes what removes no rows, and what AllowEmpty or Checks allows', async () => {
    for (const settings of [{ Mode: 'append' }, { AllowEmpty: true }, { Checks: { empty: 'off', Shrink: 'off' } }]) {
      const { deliver } = supplier(settings);
      await deliver(rows(30));
      expect(await deliver('id,v\n')).toMatchObject({ ok: true, reports: {} });
    }
  });

  it('quarantines a correction without rows, and not a new file', async () => {
    const { deliver, rows: rowsOf } = supplier(INCREMENTAL);
    await deliver({ 'a.csv': rows(2) });
    expect((await deliver({ 'b.csv': rows(0), 'c.csv': rows(0) })).ok).toBe(true);
    expect((await deliver({ 'a.csv': rows(0) })).reports.quarantined).toContain('would remove 2 rows');
    expect(await rowsOf('id')).toEqual(['0', '1']);
  });

  it('lets a batch id differ on a quiet day', async () => {
    const { deliver } = supplier({ Mode: 'append', RowTag: 'o' });
    for (const batch of ['a7', 'c2']) await deliver({ 'a.xml': `<r batch="${batch}"><o id="1"/></r>` });
    expect((await deliver({ 'a.xml': '<r batch="b9"/>' })).ok).toBe(true);
  });

  it('knows the envelope of a quiet day from an error', async () => {
    const { deliver } = supplier({ Mode: 'append', RowTag: 'o' });
    await deliver({ 'a.xml': '<all status="ok"><count>1</count><o id="1"/></all>' });
    expect((await deliver({ 'a.xml': '<all status="ok"><count>0</count></all>' })).ok).toBe(true);
    expect((await deliver({ 'a.xml': '<all status="down"><count>0</count></all>' })).failedChecks).toEqual(['Empty']);
  });
});

it('Columns keeps an error message out of a first delivery too', async () => {
  const { deliver, rows: rowsOf } = supplier();
  expect((await deliver({ 'a.csv': rows(1), 'b.csv': 'Internal Server Error' })).failedChecks).toEqual(['Columns']);
  expect(await deliver({ 'b.csv': rows(1, 1) })).toMatchObject({ ok: true });
  expect(await rowsOf('t::VARCHAR')).not.toContainEqual(expect.stringContaining('Error'));
});

it('Shrink is not switched off by an empty day', async () => {
  const { deliver } = supplier({ AllowEmpty: true });
  for (const amount of [100, 0, 100]) await deliver(rows(amount));
  expect((await deliver(rows(2))).failedChecks).toEqual(['Shrink']);
});

it('Shrink compares with the smallest delivery, and an approved one counts', async () => {
  const { deliver, rule, rows: rowsOf } = supplier();
  for (const amount of [100, 50]) expect((await deliver(rows(amount))).ok).toBe(true);
  expect((await deliver(rows(24))).reports.quarantined).toContain(
    '24 rows, and the smallest of the last 2 deliveries had 50',
  );
  expect(await rule('approved')).toMatchObject({ ok: true, reports: {} });
  expect(await rowsOf('count(*)')).toEqual(['24']);
  for (const amount of [12, 1]) expect((await deliver(rows(amount))).ok).toBe(true);
});

it('Shrink and Columns compare with the table when no delivery is on record', async () => {
  const { deliver, project } = supplier();
  await deliver(rows(100));
  rmSync(project.path('.landfall'), { recursive: true });
  expect((await deliver('id,value\n1,a\n')).failedChecks).toEqual(['Columns', 'Shrink']);
});

it.each([
  ['a.csv', 'id,v\n1,10\n2,20\n', ['Truncated']],
  ['a.jsonl', '{"id":1}\n{"id":2}\n', ['Truncated']],
  ['a.json', '[{"id":1},{"id":2}]\n', []],
])('Truncated needs three line breaks before it, in %s', async (name, text, failed) => {
  const { deliver } = supplier();
  for (const each of [text, text, text.trim(), text, text, text])
    expect((await deliver({ [name]: each })).ok).toBe(true);
  const cut = name.endsWith('.json') ? text.trim() : text.replace(/\n.*\n$/, '');
  expect((await deliver({ [name]: cut })).failedChecks).toEqual(failed);
});

it('RowCount compares all parts with the marker as it was at the pull', async () => {
  const { deliver } = supplier({ CompletionMarker: '^_DONE', MarkerRowCount: String.raw`^rows=(\d+)$` });
  const set = (marker: string | Buffer) => deliver({ 'a.csv': rows(2), 'b.csv': rows(1), _DONE: marker });
  expect((await set(Buffer.from('\ufeffday=1\r\nrows=3\r\n', 'utf16le'))).ok).toBe(true);
  expect((await set('rows=4')).reports.quarantined).toContain('RowCount: It has 3 rows, and _DONE says 4.');
  expect((await set('')).reports.quarantined).toContain('_DONE has no count');
});

describe('a corrected marker', () => {
  async function quarantined(Mode: string) {
    const marker = { CompletionMarker: '^_DONE', MarkerRowCount: String.raw`rows=(\d+)` };
    const each = supplier({ ...marker, BronzeSkipIfSourceUnchanged: true, Mode });
    expect((await each.deliver({ 'a.csv': rows(2), _DONE: 'rows=3' })).failedChecks).toEqual(['RowCount']);
    return each;
  }

  it.each([
    ['overwrite', 'nothing'],
    ['overwrite', 'rejected'],
    ['append', 'rejected'],
    ['append', 'approved'],
  ])('loads the same bytes once with %s, when %s', async (mode, ruling) => {
    const each = await quarantined(mode);
    if (ruling === 'rejected') await each.rule(ruling);
    await each.deliver({ 'a.csv': rows(2), _DONE: 'rows=2' });
    if (ruling === 'approved') await each.rule(ruling);
    expect([(await each.pass()).reports, await each.rows('count(*)::INT')]).toEqual([{}, [2]]);
  });

  it('loads the files that are there, and pulls them only once more', async () => {
    const each = await quarantined('overwrite');
    await each.pass();
    each.project.write('in/_DONE', 'rows=2');
    expect((await each.pass()).reports).toEqual({});
    await each.pass();
    expect([await each.rows('count(*)::INT'), each.manifests().length]).toEqual([[2], 2]);
  });
});

it('a change of the same size is pulled as changed, and the same bytes as redelivered', async () => {
  const { deliver, manifests } = supplier();
  for (const value of ['a', 'z', 'z']) await deliver(`id,v\n1,${value}\n`);
  expect(manifests().map(({ reason }) => reason)).toEqual(['first_run', 'changed', 'redelivered']);
});

it('Duplicate keeps out only the copy, in a later pull or the same one', async () => {
  const { deliver, rule, rows: rowsOf, manifests } = supplier(INCREMENTAL);
  await deliver({ 'pay_0301.csv': rows(1) });
  expect((await deliver({ 'pay_0301_retry.csv': rows(1) })).reports.quarantined).toContain(
    'same content as pay_0301.csv',
  );
  await rule('rejected');
  expect((await deliver({ 'q1.csv': rows(1, 5), 'q2.csv': rows(1, 5), 'q3.csv': rows(1, 6) })).failedChecks).toEqual([
    'Duplicate',
  ]);
  expect(await rule('rejected')).toMatchObject({ ok: true, reports: {} });
  expect(await rowsOf('_source_file')).toEqual(['pay_0301.csv', 'q1.csv', 'q3.csv']);
  expect(manifests().slice(1)).toMatchObject([
    { verdict: 'rejected', files: [{ name: 'pay_0301_retry.csv' }] },
    { verdict: 'accepted', files: [{ name: 'q1.csv' }, { name: 'q3.csv' }], leftOut: [{ name: 'q2.csv' }] },
  ]);
  // Once the first is corrected, its old bytes are in the table no more.
  expect((await deliver({ 'q1.csv': rows(1, 7), 'q4.csv': rows(1, 5) })).ok).toBe(true);
});

describe('Dates', () => {
  const settings = { Dateformat: 'dd/MM/yyyy', Columns: ['id', { SourceColumn: 'day', SourceDataType: 'date' }] };
  const days = (...values: string[]) => `id,day\n${values.map((value, id) => `${id},${value}\n`).join('')}`;

  it.each([
    [['2.3.2026', ''], 'no date in "day" that can be read'],
    [['03/02/2026', '03/14/2026'], 'Day and month seem to be swapped'],
    [['03/02/2026', '03/14/2026', 'soon'], 'Day and month seem to be swapped'],
  ])('quarantines %j, unless the action is set', async (values, evidence) => {
    expect((await supplier(settings).deliver(days(...values))).reports.quarantined).toContain(evidence);
    const { reports } = await supplier({ ...settings, SilverDateConversionViolationAction: 'continue' }).deliver(
      days(...values),
    );
    expect(Object.keys(reports)).toEqual(['date_conversion']);
  });

  it('lets a stray date through, with its text', async () => {
    const { deliver, rows: rowsOf } = supplier(settings);
    expect(Object.keys((await deliver(days('14/03/2026', '31/02/2026'))).reports)).toEqual(['date_conversion']);
    expect(await rowsOf('_rescued')).toEqual(['{"day":"31/02/2026"}', null]);
  });

  it('releases the delivery once the pattern is corrected', async () => {
    const { deliver, change, pass, rows: rowsOf } = supplier(settings);
    await deliver(days('03/02/2026', '03/14/2026'));
    change({ Dateformat: 'MM/dd/yyyy' });
    expect(await pass({})).toMatchObject({ status: 'loaded', reports: {} });
    expect(await rowsOf('day')).toEqual(['2026-03-02', '2026-03-14']);
  });
});

it.each([
  [{ Mode: 'merge', UpsertKeyColumns: 'id' }, ['1c', '2b', '3c']],
  [{ Mode: 'snapshot', SnapshotKeyColumns: 'id' }, ['1c', '2b', '3c']],
])('with %j, a delivery that is approved late gives the table of the right order', async (mode, expected) => {
  const { deliver, rule, rows: rowsOf } = supplier({ ...mode, BronzeLoadViolationAction: 'continue' });
  for (const text of ['id,v,x\n1,a,\n2,a,\n', 'id,v\n1,b\n2,b\n', 'id,v,x\n1,c,\n3,c,\n']) await deliver(text);
  expect(await rule('approved')).toMatchObject({ ok: true, reports: {} });
  expect(await rowsOf('id || v')).toEqual(expected);
});

it('reports a new column, a changed type and dropped rows, until a load has none', async () => {
  const {
    deliver,
    change,
    rows: rowsOf,
  } = supplier({ Columns: [{ SourceColumn: 'id', SourceDataType: 'int', IsPrimaryKey: true }] });
  expect((await deliver('id,v\n1,a\n,b\n,c\n')).reports).toEqual({
    rows_dropped: expect.stringContaining('2 rows where "id" is empty'),
  });
  change({ Columns: null });
  expect(await deliver('id,v\n01,a\n')).toMatchObject({
    ok: true,
    reports: { schema_changed: expect.stringContaining('"v" was added') },
  });
  expect(await rowsOf('typeof(id)')).toEqual(['INTEGER']);
  change({ Columns: [{ SourceColumn: 'id', SourceDataType: 'string' }] });
  expect((await deliver('id,v\n01,a\n')).reports.schema_changed).toContain('"id" changed from integer to string');
  expect((await deliver('id,v\n01,a\n')).reports).toEqual({});
});

it('reports a listed field only until some record has had it', async () => {
  const { deliver } = supplier({ Columns: ['id', 'note'] });
  const reportsOf = async (text: string) => Object.keys((await deliver({ 'a.json': text })).reports);
  expect(await reportsOf('[{"id":1}]')).toEqual(['column_missing']);
  expect(await reportsOf('[{"id":1,"note":"x"}]')).toEqual([]);
  expect(await reportsOf('[{"id":1}]')).toEqual([]);
});
