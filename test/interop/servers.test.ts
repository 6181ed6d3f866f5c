import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe } from 'vitest';
import { storeContract } from '../storage/contract.js';
import { forThisTest } from '../support/azure.js';
import { tempFolder } from '../support/project.js';
import { storeOf } from '../support/servers.js';
import { startOpenSsh, startSeaweed } from './servers.js';

const openSsh = () => forThisTest(startOpenSsh(tempFolder()));

describe('OpenSSH', () => {
  storeContract(async () => storeOf(await openSsh()));
});

describe('SeaweedFS', () => {
  let folder: string;
  let seaweed: Awaited<ReturnType<typeof startSeaweed>>;
  beforeAll(async () => void (seaweed = await startSeaweed((folder = mkdtempSync(join(tmpdir(), 'landfall-'))))));
  afterAll(async () => {
    await seaweed?.stop();
    rmSync(folder, { recursive: true });
  });

  storeContract(async () => storeOf(await seaweed.newBucket()));
});
