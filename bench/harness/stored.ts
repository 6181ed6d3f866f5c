import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ContainerClient } from '@azure/storage-blob';
import pLimit from 'p-limit';
import { filesIn } from '../../test/support/project.js';

const texts = (folder: string) =>
  filesIn(folder)
    .filter((path) => path.endsWith('json'))
    .map((path) => readFileSync(join(folder, path), 'utf8'));

export const acknowledgedMessages = (state: string): number =>
  texts(join(state, 'checkpoints')).reduce((sum, json) => sum + JSON.parse(json).sequenceNumber + 1, 0);

export function recordedEvents(state: string): number {
  const lines = texts(join(state, 'events')).flatMap((json) => json.trimEnd().split('\n'));
  const events = lines.flatMap((line) => JSON.parse(line).message ?? []);
  return new Set(events.map(({ id }) => id)).size;
}

/** Reads bronze through its manifests, like a downstream reader. Each file holds its own source path and round. */
export async function readBronze(bronze: ContainerClient) {
  const read = async (name: string) => text((await bronze.getBlobClient(name).download()).readableStreamBody!);
  const names: string[] = [];
  for await (const { name } of bronze.listBlobsFlat()) names.push(name);
  const manifests = await pLimit(8).map(
    names.filter((name) => name.includes('/_tracking/')),
    read,
  );
  const listed = manifests.flatMap((json) => JSON.parse(json).files).map(({ destination }) => destination);
  const contents = await pLimit(8).map(listed, read);
  return { contents, strays: names.length - manifests.length - listed.length };
}
