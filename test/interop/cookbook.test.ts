import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { COOKBOOK, FIXED_WIDTH_RECIPE, PYTHON_RECIPE, rowsIn } from '../support/cookbook.js';
import { landfall } from '../support/landfall.js';
import { makeProject } from '../support/project.js';

it(PYTHON_RECIPE, async () => {
  const tickets = [{ id: 1 }, { id: 2 }];
  const api = createServer(({ url = '' }, response) =>
    response.end(JSON.stringify(tickets.filter(({ id }) => id > Number(url.split('after=')[1])))),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void api.close());
  await once(api, 'listening');
  const { yaml, python } = COOKBOOK[PYTHON_RECIPE];
  const address = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
  const project = makeProject(yaml.replace('https://api.example.com', address), {
    'ingestion_scripts/tickets.py': python,
  });
  for (const added of [[], [], [{ id: 3 }]]) {
    tickets.push(...added);
    const { status, stdout, stderr } = await landfall(['pull'], project);
    expect(status, stdout + stderr).toBe(0);
  }
  expect(await rowsIn(project, 'tickets', 'id')).toEqual(['1', '2', '3']);
});

it(FIXED_WIDTH_RECIPE, async () => {
  const { yaml, python } = COOKBOOK[FIXED_WIDTH_RECIPE];
  const project = makeProject(yaml, { 'ingestion_scripts/balances.py': python });
  const lines = [`000017${'Müller, Jo'.padEnd(20)}000012550`, `000018${'Ek'.padEnd(20)}-00000005`, ''];
  project.write('inbox/balances.txt', Buffer.from(lines.join('\r\n'), 'latin1'));
  const { status, stdout, stderr } = await landfall(['pull'], project);
  expect(status, stdout + stderr).toBe(0);
  expect(await rowsIn(project, 'balances', 'account, name, cents, _source_file')).toEqual([
    '000017 Müller, Jo 12550 balances.txt',
    '000018 Ek -5 balances.txt',
  ]);
});
