import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startOpenSsh, startSeaweed } from '../../test/interop/servers.js';
import { startBlobs } from '../harness/blobs.js';
import { startDelayProxy } from '../harness/delayProxy.js';
import { peakOf, ratioOf, type Figure } from '../harness/figures.js';
import { copyToBlobs, ROUND_TRIP_MS } from '../harness/pulls.js';
import type { Line, Trial } from '../harness/trial.js';

/** The default `WindowQuietSeconds`. A pull from SFTP waits for a file that is younger. */
const QUIET_MS = 5000;

interface Server {
  put(path: string, content: Buffer): unknown;
  connection: object;
  secret: string;
  remote: string;
  flags: string[];
}

/** Copies many small files, and then a large one, to Blob Storage. */
async function copies(trial: Trial, { put, connection, secret, remote, flags }: Server): Promise<Figure[]> {
  const blobs = await startBlobs(trial);
  const [files, megabytes] = [trial.scaled(1000), trial.scaled(256)];
  const works = [
    { folder: 'small', files, bytes: 16 * 1024, what: `${files} files of 16 KB` },
    { folder: 'large', files: 1, bytes: megabytes * 1024 * 1024, what: `one file of ${megabytes} MB` },
  ];
  const figures: Figure[] = [];
  for (const { folder, files, bytes, what } of works) {
    const content = randomBytes(bytes);
    for (let index = 0; index < files; index++) await put(`${folder}/part${index}.csv`, content);
    await sleep(QUIET_MS);
    const { ours, rclone } = await copyToBlobs(trial, blobs, files * bytes, {
      connection: { ...connection, ConnectionName: 'c', Secret: 'login', SourceFolder: folder },
      env: { LANDFALL_SECRET_LOGIN: secret },
      remote: remote + folder,
      flags,
    });
    figures.push(
      { what: `pull of ${what}, against rclone`, ...ratioOf('seconds', ours, rclone), atMost: 1.5 },
      { what: 'peak memory', ...peakOf(ours), atMost: 256 },
    );
  }
  return figures;
}

const asFlags = (backend: string, values: object) =>
  Object.entries(values).map(([name, value]) => `--${backend}-${name}=${value}`);

export const sftp: Line = async (trial) => {
  const { connection, secret, key, root } = trial.keep(await startOpenSsh(trial.folder()));
  const url = `sftp://${connection.Host}:${connection.Port}`;
  const { port } = new URL(trial.keep(await startDelayProxy(url, ROUND_TRIP_MS)).through(url));
  return copies(trial, {
    put(path, content) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    },
    connection: { ...connection, Port: port },
    secret,
    remote: ':sftp:',
    flags: asFlags('sftp', {
      host: connection.Host,
      port,
      user: connection.User,
      'key-file': key.path,
      'shell-type': 'none',
    }),
  });
};

export const s3: Line = async (trial) => {
  const seaweed = trial.keep(await startSeaweed(trial.folder()));
  const { connection, secret, put } = await seaweed.newBucket();
  const endpoint = trial.keep(await startDelayProxy(connection.Endpoint, ROUND_TRIP_MS)).through(connection.Endpoint);
  const { accessKeyId, secretAccessKey } = seaweed.key;
  return copies(trial, {
    put,
    connection: { ...connection, Endpoint: endpoint },
    secret,
    remote: `:s3:${connection.Bucket}/`,
    flags: asFlags('s3', {
      provider: 'SeaweedFS',
      endpoint,
      'access-key-id': accessKeyId,
      'secret-access-key': secretAccessKey,
    }),
  });
};
