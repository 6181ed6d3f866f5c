import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { ACCOUNT, startAzurite } from '../../test/standins/azurite.js';
import { timed } from './commands.js';
import type { Trial } from './trial.js';

const UPLOADS_AT_ONCE = 16;

/** The connection `c`, whose secret is `storage`. */
export const connectionTo = (Container: string) => ({
  ConnectionName: 'c',
  ConnectionType: 'azblob',
  KeyvaultSecretConnectionstring: 'storage',
  Container,
});

/** An Azurite that runs until the benchmark ends. */
export async function startBlobs(trial: Trial) {
  const azurite = trial.keep(await startAzurite());
  const cwd = trial.folder();
  const emptyConfig = join(cwd, 'rclone.conf');
  writeFileSync(emptyConfig, '');
  return {
    ...azurite,
    env: { LANDFALL_SECRET_STORAGE: azurite.connectionString },
    /** Creates a container with this many blobs, each containing `content`. */
    async fill(container: string, blobs: number, content: Uint8Array = Buffer.from('a,b\n1,2\n')) {
      const { containerClient } = await azurite.service.createContainer(container);
      const names = Array.from({ length: blobs }, (_, index) => `part${index}.csv`);
      await pLimit(UPLOADS_AT_ONCE).map(names, (name) =>
        containerClient.uploadBlockBlob(name, content, content.length),
      );
      return containerClient;
    },
    /** Given its endpoint and key, rclone contacts no other host. */
    rclone(source: string, destination: string, { flags = ['--transfers', '16'], url = azurite.url } = {}) {
      const key = /AccountKey=([^;]+)/.exec(azurite.connectionString)![1]!;
      const access = ['--azureblob-endpoint', url, '--azureblob-account', ACCOUNT, '--azureblob-key', key];
      const args = ['copy', ...flags, '--config', emptyConfig, ...access, source, destination];
      return timed('rclone', args, { cwd, env: { HOME: cwd } }).catch((error) => {
        throw error.code === 'ENOENT' ? new Error('This line needs rclone on PATH.') : error;
      });
    },
  };
}

export type Blobs = Awaited<ReturnType<typeof startBlobs>>;
