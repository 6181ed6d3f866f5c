import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { COOKBOOK, FIXED_WIDTH_RECIPE, PYTHON_RECIPE, rowsIn } from '../support/cookbook.js';
import { landfall, ofType } from '../support/landfall.js';
import { pgpKey } from '../support/pgp.js';
import { makeProject } from '../support/project.js';
import { workbookOf, zipOf } from '../support/workbooks.js';

/** A project with the recipe's configuration as it is printed. */
function cook(heading: string) {
  const project = makeProject(COOKBOOK[heading].yaml);
  return {
    project,
    rows: (table: string, select: string) => rowsIn(project, table, select),
    async deliver(files: Record<string, string | Uint8Array>, env = {}) {
      for (const [name, content] of Object.entries(files)) project.write(`inbox/${name}`, content);
      const { status, stdout, stderr, actions } = await landfall(['pull', '--json'], {
        ...project,
        env: { ...project.env, ...env },
      });
      expect(status, stdout + stderr).toBe(0);
      return actions;
    },
  };
}

const csv = (...rows: string[]) => ['id,v', ...rows, ''].join('\n');

const RECIPES: Record<string, (recipe: ReturnType<typeof cook>) => Promise<void>> = {
  async 'One file that is replaced'({ deliver, rows }) {
    await deliver({ 'products.csv': csv('1,a') });
    await deliver({ 'products.csv': csv('2,b') });
    expect(await deliver({ 'products.csv': csv('2,b') })).toMatchObject([{ type: 'skip' }]);
    expect(await rows('products', 'id, v')).toEqual(['2 b']);
  },
  async 'A new file for each batch'({ deliver, rows }) {
    await deliver({ 'orders_0417.csv': csv('1,a'), 'orders_0418.csv': csv('2,a') });
    await deliver({ 'orders_0417.csv': csv('1,b'), 'orders_0419.csv': csv('3,a') });
    expect(await rows('orders', 'id, v')).toEqual(['1 b', '2 a', '3 a']);
  },
  async 'Changed rows only'({ deliver, rows }) {
    await deliver({ 'changes_1.csv': 'code,city\nX,Oslo\nY,Rome\n' });
    await deliver({ 'changes_2.csv': 'code,city\nA,Bern\nX,Riga\n' });
    expect(await rows('customers', 'customersID, code, city')).toEqual(['1 X Riga', '2 Y Rome', '3 A Bern']);
  },
  async 'A change feed with its history'({ deliver, rows }) {
    await deliver({ 'cdc_1.csv': 'id,seq,op,city\n1,8,I,Oslo\n2,9,I,Rome\n' });
    await deliver({ 'cdc_3.csv': 'id,seq,op,city\n1,53,U,Riga\n1,51,U,Bern\n2,52,D,\n' });
    await deliver({ 'cdc_2.csv': 'id,seq,op,city\n2,10,U,Graz\n' });
    expect(await rows('customers', 'id, city')).toEqual(['1 Riga']);
    expect(await rows('his_customers', 'id, city, sign(SYSTEMSTATETIMESTAMP)')).toEqual([
      '1 Oslo 1',
      '1 Riga 1',
      '2 Rome -1',
      '2 Rome 1',
    ]);
  },
  async 'A set in parts'({ deliver, rows }) {
    expect(ofType(await deliver({ 'stock_1.csv': csv('1,a'), 'stock_2.csv': csv('2,a') }), 'pull')).toEqual([]);
    await deliver({ 'stock_3.csv': csv('3,a') });
    expect(await rows('stock', 'id')).toEqual(['1', '2', '3']);
  },
  async 'A set with a marker'({ deliver, rows }) {
    expect(ofType(await deliver({ 'part-00001.csv': csv('1,a') }), 'pull')).toEqual([]);
    await deliver({ 'part-00000.csv': '', 'part-00002.csv': csv('2,a'), _SUCCESS: '' });
    expect(await rows('sales', 'id')).toEqual(['1', '2']);
  },
  async 'A folder for each day'({ deliver, rows }) {
    await deliver({ '2026/12/28/c1.csv': csv('1,a'), '2026/12/28/_temporary/c2.csv': csv('9,a') });
    await deliver({ '2026/12/29/c1.csv': csv('2,a') });
    expect(await rows('clicks', 'id, day, _source_file')).toEqual([
      '1 2026-12-28 2026/12/28/c1.csv',
      '2 2026-12-29 2026/12/29/c1.csv',
    ]);
  },
  async 'A full dump with a dated name'({ deliver, rows }) {
    await deliver({ 'cust_20261226.csv': csv('1,a'), 'cust_20261227.csv': csv('1,b') });
    await deliver({ 'cust_20261229.csv': csv('1,d') });
    const late = await deliver({ 'cust_20261228.csv': csv('1,c') });
    expect(ofType(late, 'report')).toMatchObject([{ kind: 'out_of_order' }]);
    expect(await rows('customers', 'id, v')).toEqual(['1 d']);
  },
  async 'A full dump in a dated folder'({ deliver, rows }) {
    await deliver({ '2026-12-28/a.csv': csv('1,a'), '2026-12-28/b.csv': csv('2,a'), '2026-12-28/_SUCCESS': '' });
    await deliver({ '2026-12-29/a.csv': csv('1,b') });
    expect(await rows('accounts', 'id, v')).toEqual(['1 a', '2 a']);
    await deliver({ '2026-12-29/b.csv': csv('2,b'), '2026-12-29/_SUCCESS': '' });
    expect(await rows('accounts', 'id, v')).toEqual(['1 b', '2 b']);
  },
  async 'CSV from a European spreadsheet'({ deliver, rows }) {
    const text = 'Invoices of December;;\r\nCustomer;Date;Amount\r\nMüller;29-12-2026;1.250,50\r\n';
    await deliver({ 'invoices.csv': Buffer.from(text, 'latin1') });
    expect(await rows('invoices', 'Customer, Date, Amount')).toEqual(['Müller 2026-12-29 1250.50']);
  },
  async 'An Excel workbook'({ deliver, rows }) {
    const from = { value: 46385, format: 14 };
    const prices = [
      ['Price list'],
      ['Article', 'From', 'Price'],
      [{ value: 123, format: '00000' }, from, 9.95],
      ['A-7', from, { t: 'e', xml: '<v>#N/A</v>' }],
      ['Total', null, { xml: '<f>SUM(C3:C4)</f><v>9.95</v>' }],
    ];
    const sheets = [
      { name: 'Notes', rows: [['Read this first']] },
      { name: 'Prices', rows: prices, merged: ['A1:C1'] },
    ];
    await deliver({ 'prices.xlsx': await workbookOf(sheets) });
    expect(await rows('prices', 'Article, "From", Price')).toEqual(['00123 2026-12-29 9.95', 'A-7 2026-12-29']);
  },
  async 'A zip file with several tables'({ deliver, rows }) {
    const members = { 'orders_1.csv': csv('1,a'), 'orders_2.csv': csv('2,a'), 'customers.csv': 'code\nX\n' };
    await deliver({ 'export.zip': await zipOf({ ...members, 'readme.txt': 'Exported nightly.' }) });
    expect([await rows('orders', 'id'), await rows('customers', 'code')]).toEqual([['1', '2'], ['X']]);
  },
  async 'Gzipped JSON in a folder that must stay empty'({ deliver, rows, project }) {
    await deliver({ 'r1.json.gz': gzipSync('{"rows": [{"id": 1}, {"id": 2}]}') });
    expect(await rows('readings', 'id')).toEqual(['1', '2']);
    expect(project.list('inbox')).toEqual([expect.stringMatching(/^archive\/r1.*\.gz$/)]);
  },
  async 'An encrypted file'({ deliver, rows }) {
    const { secret, encrypt } = await pgpKey('open up');
    const env = { LANDFALL_SECRET_ACME_PGP: secret, LANDFALL_SECRET_ACME_PGP_PASSPHRASE: 'open up' };
    await deliver({ 'payroll.csv.pgp': await encrypt(csv('1,a')) }, env);
    expect(await rows('payroll', 'id, v')).toEqual(['1 a']);
  },
  async 'Order lines inside orders'({ project, deliver, rows }) {
    project.write('ingestion_scripts/lines.mjs', COOKBOOK['Order lines inside orders'].js);
    const orders = [
      { id: 7, lines: [{ sku: 'a' }, { sku: 'b' }] },
      { id: 8, lines: [] },
    ];
    await deliver({ 'orders_1.json': JSON.stringify(orders) });
    expect(await rows('order_lines', 'order_id, sku, _source_file')).toEqual([
      '7 a orders_1.json',
      '7 b orders_1.json',
    ]);
  },
};

it('runs every configuration in the cookbook', () =>
  expect([...Object.keys(RECIPES), FIXED_WIDTH_RECIPE, PYTHON_RECIPE].sort()).toEqual(Object.keys(COOKBOOK).sort()));

it.each(Object.keys(RECIPES))('%s', async (heading) => {
  const recipe = cook(heading);
  await RECIPES[heading](recipe);
  const { status, stdout, stderr } = await landfall(['validate', '--strict'], recipe.project);
  expect(status, stdout + stderr).toBe(0);
});

it('orders dumps whose names have the day first', async () => {
  const heading = 'A full dump with a dated name';
  const { deliver, rows, project } = cook(heading);
  project.write('landfall.yaml', `${COOKBOOK[heading].yaml}    ${COOKBOOK[heading].yml}`);
  await deliver({ 'cust_30112026.csv': csv('1,a'), 'cust_31122026.csv': csv('1,b'), 'cust_01012027.csv': csv('1,c') });
  expect(await rows('customers', 'v')).toEqual(['c']);
});
