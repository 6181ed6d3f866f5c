import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { FolderStore } from '../../src/storage/folderStore.js';
import { landfall } from '../support/landfall.js';
import { tempFolder } from '../support/project.js';
import { query } from '../tables/lake.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const TUTORIAL = readFileSync(new URL('../../docs/tutorial.md', import.meta.url), 'utf8');
const blocksOf = (language: string) =>
  [...TUTORIAL.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, own, code]) => (own === language ? code : []));

it('does what the tutorial says', async () => {
  const folder = tempFolder();
  const cwd = join(folder, 'shop');
  const command = `landfall() { "${process.execPath}" "${MAIN}" "$@" || echo "FAILED $1 $?"; }\n`;
  const { stdout, stderr } = spawnSync('sh', ['-ec', command + blocksOf('sh').join('')], {
    cwd: folder,
    encoding: 'utf8',
  });
  expect([stdout.match(/^FAILED.*/gm), stderr]).toEqual([['FAILED pull 1'], expect.not.stringMatching(/error/i)]);
  expect(stdout).toMatch(/loaded[^]*loaded[^]*superseded[^]*loaded/);
  expect(readFileSync(join(cwd, 'alerts.log'), 'utf8')).toMatch(
    /orders quarantined firing\norders quarantined resolved\n$/,
  );
  const quantities = await query(new FolderStore(join(cwd, 'lakehouse')), 'Tables/orders', 'quantity');
  expect(
    quantities
      .flat()
      .map(Number)
      .sort((a, b) => a - b),
  ).toEqual([75, 250, 400, 900]);

  const [connection, main] = blocksOf('yaml');
  writeFileSync(join(cwd, 'Connections/local.yaml'), connection);
  writeFileSync(join(cwd, 'landfall.yaml'), main);
  expect(await landfall(['config', 'save', '../project.yaml'], { cwd })).toMatchObject({ status: 0 });
  expect(await landfall(['validate', '-c', '../project.yaml'], { cwd })).toMatchObject({ status: 0 });
});
