import { expect, it, vi } from 'vitest';
import { locateTable } from '../../src/storage/locateTable.js';

it.each([
  [{ name: 'sales/orders' }, 'sales/orders'],
  [{ name: 'orders', schema: 'sales' }, 'sales/orders'],
  [{ name: 'orders', schema: '' }, 'orders'],
])('lists nothing for %j, which can be in one folder only', async (table, folder) => {
  const list = vi.fn(async () => ({ files: [], folders: [] }));
  expect(await locateTable({ list }, table, folder)).toBe(folder);
  expect(list).not.toHaveBeenCalled();
});

it('finds the default schema in a store that lists nothing by the start of a name', async () => {
  const list = async (folder: string, prefix = '') => ({
    files: [],
    folders: folder === 'Tables' && prefix === '' ? ['dbo', 'sales'] : [],
  });
  expect(await locateTable({ list }, { name: 'orders' })).toBe('dbo/orders');
});
