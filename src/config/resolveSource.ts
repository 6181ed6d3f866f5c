import { dirname, resolve, sep } from 'node:path';
import {
  LAKEHOUSE,
  LOCAL_DISK,
  SCRIPT_OUTPUT,
  type ConnectionType,
  type ObjectSettings,
} from '../core/model/settings.js';
import { matchesMany } from '../core/util/pattern.js';
import type { ObjectDraft } from './objectDraft.js';
import { innerFolder } from './places.js';
import { isServerType, resolveServer } from './servers.js';

type Source = Pick<ObjectSettings, 'address' | 'access' | 'server'>;

function blobSource(draft: ObjectDraft): Source {
  const { KeyvaultSecretConnectionstring: secret, StorageAccount: account, Container, SourceFolder } = draft.values;
  if (!draft.layer.StorageAccount) {
    draft.require('KeyvaultSecretConnectionstring', 'An azblob connection needs this or StorageAccount.', 'connection');
  }
  draft.require('Container', 'An azblob connection needs a container.', 'connection');
  const folder = draft.parsed('SourceFolder', () => innerFolder(SourceFolder ?? '')) ?? '';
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
  if (isServerType(draft.values.ConnectionType)) return resolveServer(draft, draft.values.ConnectionType);
  if (type === 'azblob') return blobSource(draft);
  if (type === 'folder') return folderSource(draft);
  if (type === 'script') return { address: { container: SCRIPT_OUTPUT, folder: draft.values.ScriptName ?? '' } };
  return { address: { container: LAKEHOUSE, folder: `Files/${bronzeFolder}` } };
}

/** A slash that a name must have. `[^/]` and `(^|/)` also match a base name. */
const needsSlash = (pattern: string): boolean =>
  pattern.replace(/\[\^[^\]]*\]|\([^()]*\|[^()]*\)|\([^()]*\)[?*]|\/[?*]/g, '').includes('/');

/** Refuses the ways of asking for sub-folders that would match nothing. */
export function checkPaths(draft: ObjectDraft): void {
  const {
    SourceFolder = '',
    SourceFilter,
    SourceTable,
    CompletionMarker,
    PullMode,
    ExpectedFiles,
    Subfolders,
  } = draft.values;
  const advice = "Put the fixed folders in SourceFolder, and set Subfolders: true, or a glob such as '20*/*/*'.";
  if (/\*|\{[^{}]*\}/.test(SourceFolder))
    draft.error('SourceFolder', `It is one folder, with no * or placeholder. ${advice}`);
  const filters = [
    SourceFilter ? (['SourceFilter', SourceFilter.source] as const) : (['SourceTable', SourceTable] as const),
    ['CompletionMarker', CompletionMarker?.source] as const,
  ];
  for (const [key, source = ''] of filters)
    if (needsSlash(source)) draft.error(key, `It sees only a file's base name, which has no slash. ${advice}`);
  if (PullMode !== 'latest') return;
  if ((ExpectedFiles ?? 1) > 1 && !Subfolders)
    draft.error('ExpectedFiles', 'With PullMode: latest a delivery is one file, or with Subfolders one folder.');
  if (Subfolders && !CompletionMarker && ExpectedFiles === undefined && SourceFilter && matchesMany(SourceFilter))
    draft.report(
      'advice',
      'PullMode',
      'Only one file is the delivery. If a dump is a folder of several, set CompletionMarker or ExpectedFiles.',
    );
}
