import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { FileStore } from '../core/model/ports.js';
import type { Place } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { joinPath } from '../core/util/paths.js';
import { randomHex, type Resources } from '../runtime/resources.js';
import { BlobStore } from '../storage/blobStore.js';
import { FolderStore } from '../storage/folderStore.js';
import { describeContainer, placeAuth, type Probe } from './probe.js';
import { doing, tryOperations } from './storeOperations.js';

type Use = 'bronze' | 'state';
type BlobPlace = Extract<Place, { kind: 'blob' }>;

const probeName = () => `landfall-doctor-${randomHex()}`;
/** A lakehouse accepts files nowhere else. */
const folderFor = (use: Use) => (use === 'bronze' ? 'Files' : '');

const tryStore = (store: FileStore, use: Use) => tryOperations(store, use, `.${probeName()}`);

/** For a folder that does not exist yet, its nearest existing parent is tested. */
async function tryFolder(path: string, use: Use): Promise<string> {
  let existing = join(path, folderFor(use));
  while (!existsSync(existing) && existing !== dirname(existing)) existing = dirname(existing);
  const worked = await tryStore(new FolderStore(existing), use);
  return existsSync(path) ? worked : `will be created when needed; ${worked} in ${existing}`;
}

/** A missing container is not created either: deleting it again could delete a starting processor's files. */
async function tryContainer({ stores }: Resources, place: BlobPlace, use: Use): Promise<string> {
  const tryIn = (name: string) =>
    tryStore(new BlobStore(stores.container(place.access, name, false), joinPath(place.prefix, folderFor(use))), use);
  try {
    return await tryIn(place.container);
  } catch (error) {
    if (place.oneLake || !describeError(error).includes('ContainerNotFound')) throw error;
  }
  const name = probeName();
  const client = await stores.container(place.access, name, false).client();
  await doing(`create the missing container "${place.container}"`, client.create());
  const worked = await tryIn(name).finally(() =>
    doing(`delete the container ${name}, which is left behind`, client.delete()),
  );
  return `will be created when needed; ${worked} in a temporary container`;
}

export function placeProbe(resources: Resources, use: Use, place: Place): Probe {
  const probe = { subject: use, auth: placeAuth(place) };
  if (place.kind === 'folder') return { ...probe, target: place.path, run: () => tryFolder(place.path, use) };
  const target = describeContainer(place.access, joinPath(place.container, place.prefix));
  return { ...probe, target, run: () => tryContainer(resources, place, use) };
}
