import { dirname, resolve, sep } from 'node:path';
import {
  LAKEHOUSE,
  LOCAL_DISK,
  SCRIPT_OUTPUT,
  type ConnectionType,
  type ObjectSettings,
} from '../core/model/settings.js';
import type { ObjectDraft } from './objectDraft.js';
import { innerFolder } from './places.js';
import { InvalidValueError } from './valueTypes.js';

type Source = Pick<ObjectSettings, 'address' | 'access'>;

function blobSource(draft: ObjectDraft): Source {
  const { KeyvaultSecretConnectionstring: secret, StorageAccount: account, Container, SourceFolder } = draft.values;
  if (!draft.layer.StorageAccount) {
    draft.require('KeyvaultSecretConnectionstring', 'An azblob connection needs this or StorageAccount.', 'connection');
  }
  draft.require('Container', 'An azblob connection needs a container.', 'connection');
  let folder = '';
  try {
    folder = innerFolder(SourceFolder ?? '');
  } catch (error) {
    if (!(error instanceof InvalidValueError)) throw error;
    draft.error('SourceFolder', error.message);
  }
  return {
    access: secret === undefined ? account && { url: account.url } : { secret },
    address: { account: account?.account, container: Container ?? '', folder },
  };
}

function folderSource(draft: ObjectDraft): Source {
  const given = draft.layer.SourceFolder;
  draft.require('SourceFolder', 'A folder connection needs the directory to watch.', 'connection');
  const directory = given?.value === undefined ? '' : resolve(dirname(given.at.file), given.value);
  return { address: { container: LOCAL_DISK, folder: directory.replaceAll(sep, '/') } };
}

/** The address of an object's files, and how to access them. */
export function resolveSource(draft: ObjectDraft, type: ConnectionType, bronzeFolder: string): Source {
  if (type === 'azblob') return blobSource(draft);
  if (type === 'folder') return folderSource(draft);
  if (type === 'script') return { address: { container: SCRIPT_OUTPUT, folder: draft.values.ScriptName ?? '' } };
  return { address: { container: LAKEHOUSE, folder: `Files/${bronzeFolder}` } };
}
