import pLimit from 'p-limit';
import type { ObjectSettings } from '../core/model/settings.js';
import { selectFiles } from '../core/policy/select.js';
import { describeError, hasStoreCode, LandfallError } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import { count } from '../core/util/text.js';
import { SECOND_MS } from '../core/util/time.js';
import type { Resources } from '../runtime/resources.js';
import { collect } from '../storage/bytes.js';
import { SftpStore } from '../storage/sftp/sftpStore.js';
import { PROBE_TIMEOUT_MS, withTimeout } from '../timeout.js';
import { describeContainer, sourceAuth, type Probe } from './probe.js';

const FOLDERS_AT_ONCE = 8;
/** A folder that is too large to list in this time passes, and no file of it is read. */
const SAMPLE_MS = 3 * SECOND_MS;
const NO_SUCH_NAME = '.landfall-doctor';

/** Returns whether there was a file to read a byte of. */
async function tryFolder(resources: Resources, object: ObjectSettings, notes: Set<string>): Promise<boolean> {
  const source = resources.sourceOf(object);
  const { store, folder } = source;
  // Listing and reading are separate rights, and asking for a missing name tests each at no cost.
  await withTimeout(PROBE_TIMEOUT_MS, store.list(folder, NO_SUCH_NAME, 0));
  if (store instanceof SftpStore) notes.add(`${object.address.container} has the host key ${await store.hostKey()}`);
  if (object.archive) notes.add('archiving needs the rights to write and delete there, which were not tried');
  await withTimeout(PROBE_TIMEOUT_MS, store.stat(joinPath(folder, NO_SUCH_NAME)));

  const listing = await withTimeout(SAMPLE_MS, source.list(), { onTimeout: () => undefined });
  const files = (listing ?? []).filter(({ size, isOffline }) => size !== 0 && !isOffline);
  const newest = selectFiles(object, files).files.sort((a, b) => b.modifiedMs - a.modifiedMs)[0];
  if (!newest) return false;
  const byte = collect(store.read(joinPath(folder, newest.name), { range: { offset: 0, length: 1 } }));
  await withTimeout(PROBE_TIMEOUT_MS, byte).catch((error: unknown) => {
    if (!hasStoreCode(error, 'not_found', 'changed')) throw error;
  });
  return true;
}

async function tryFolders(
  resources: Resources,
  folders: ReadonlyMap<string, ObjectSettings>,
  notes: string[],
): Promise<string> {
  const distinct = new Set<string>();
  const limit = pLimit(FOLDERS_AT_ONCE);
  const named = (object: ObjectSettings) =>
    tryFolder(resources, object, distinct).catch((error: unknown) => {
      throw new LandfallError(`for ${object.id}: ${describeError(error)}`);
    });
  // The first failure ends it, or an account that does not answer would be waited for once per folder.
  const read = await limit.map(folders.values(), named).finally(() => limit.clearQueue());
  notes.push(...distinct);
  return `listed ${count(folders.size, 'folder')}, read from ${count(read.filter(Boolean).length, 'file')}`;
}

function targetOf({ type, access, server, address }: ObjectSettings): string {
  if (server) return describeContainer(server, address.container + (address.account ? ` at ${address.account}` : ''));
  if (access) return describeContainer(access, address.container);
  return type === 'folder' ? address.folder : 'Bronze';
}

/** One probe for each container or local folder, however many objects share it. */
export function sourceProbes(resources: Resources, objects: readonly ObjectSettings[]): Probe[] {
  const probes = new Map<string, Probe & { folders: Map<string, ObjectSettings> }>();
  for (const object of objects.filter(({ type }) => type !== 'script')) {
    const where = { target: targetOf(object), auth: sourceAuth(object, resources.config) };
    const folders = probes.get(where.target)?.folders ?? new Map<string, ObjectSettings>();
    if (!folders.has(object.address.folder)) folders.set(object.address.folder, object);
    probes.set(where.target, {
      subject: 'source',
      ...where,
      folders,
      run: (notes) => tryFolders(resources, folders, notes),
    });
  }
  return [...probes.values()];
}
