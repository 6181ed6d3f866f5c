import { join } from 'node:path';
import type { Config } from '../config/load.js';
import type { ObjectSettings, Place } from '../core/model/settings.js';
import { manifestFolder } from '../core/policy/manifest.js';
import { possibleFolders } from '../core/policy/tableFolder.js';
import { PARTIAL } from '../storage/folderStore.js';
import { ledgerFolder } from '../storage/ledgerFormat.js';
import { removeAbandoned, removeAbandonedScratch } from '../storage/scratch.js';

async function removePartialFiles(place: Place | undefined, folder: string): Promise<void> {
  if (place?.kind === 'folder') await removeAbandoned(join(place.path, folder), PARTIAL, true);
}

/** Removes what killed loads have left on disk. Never rejects. */
export async function removeLeftovers({ bronze, state }: Config, objects: readonly ObjectSettings[]): Promise<void> {
  const wasKilled = await removeAbandonedScratch();
  for (const object of objects) {
    if (!object.table) continue;
    for (const folder of possibleFolders(object.table)) await removePartialFiles(bronze, `Tables/${folder}`);
    // These folders grow for ever, so they are not read at every start.
    if (!wasKilled) continue;
    await removePartialFiles(bronze, manifestFolder(object));
    await removePartialFiles(state, ledgerFolder(object));
  }
}
