import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { startBlobs } from '../harness/blobs.js';
import { peakOf, ratioOf } from '../harness/figures.js';
import { copyToBlobs, copyToFolder } from '../harness/pulls.js';
import type { Line } from '../harness/trial.js';

const SMALL_BYTES = 16 * 1024;
const MIB = 1024 * 1024;

type Copy = typeof copyToBlobs;

const small =
  (copy: Copy, atMost?: number): Line =>
  async (trial) => {
    const files = trial.scaled(1000);
    const blobs = await startBlobs(trial);
    await blobs.fill('inbox', files, randomBytes(SMALL_BYTES));
    const { ours, rclone } = await copy(trial, blobs, files * SMALL_BYTES);
    return [
      { what: `pull of ${files} blobs of 16 KB, against rclone`, ...ratioOf('seconds', ours, rclone), atMost },
      { what: 'peak memory', ...peakOf(ours) },
    ];
  };

const large =
  (copy: Copy, atMost?: number, mostMb?: number): Line =>
  async (trial) => {
    const size = trial.scaled(256);
    const blobs = await startBlobs(trial);
    const container = await blobs.fill('inbox', 0);
    // In blocks, as large files are sent. It then has no Content-MD5, so rclone hashes nothing.
    await container.getBlockBlobClient('all.csv').uploadStream(Readable.from(Array(size).fill(randomBytes(MIB))));
    const { ours, rclone } = await copy(trial, blobs, size * MIB);
    return [
      { what: `pull of one blob of ${size} MB, against rclone`, ...ratioOf('seconds', ours, rclone), atMost },
      { what: 'peak memory', ...peakOf(ours), atMost: mostMb },
    ];
  };

export const smallBlobs = small(copyToBlobs, 1);
export const largeBlob = large(copyToBlobs, 1, 256);
export const smallBlobsToFolder = small(copyToFolder);
export const largeBlobToFolder = large(copyToFolder);
