import { causesOf } from '../core/delivery/holds.js';
import type { Loaded, PullReason } from '../core/ledger/facts.js';
import type { Action, ActionFile } from '../core/model/actions.js';
import { totalBytes } from '../core/model/files.js';
import { describeContacts } from '../core/model/settings.js';
import type { Basis } from '../core/policy/content.js';
import { folderOf, joinPath } from '../core/util/paths.js';
import { count, describeBytes, listSome } from '../core/util/text.js';

export const PULL_REASONS: Record<PullReason, string> = {
  first_run: 'first run',
  changed: 'new or changed content',
  redelivered: 'looks unchanged, but skipping is off',
  unchanged_expired: 'unchanged for too long',
  forced: 'forced',
  backfill: 'backfill',
  refetched: 'fetched again',
};

export const SKIP_BASES: Record<Basis, string> = {
  etag: 'same ETag',
  md5: 'same MD5',
  size: 'same size, no MD5 to compare',
};

export const describeFiles = (files: readonly { size: number | null }[]): string =>
  `${count(files.length, 'file')}, ${describeBytes(totalBytes(files))}`;

export const describeLoad = ({
  rows,
  table,
  mode,
  version,
  rebuilt,
  undo,
  rowsDropped,
}: Loaded & { rebuilt?: unknown; undo?: boolean }): string =>
  undo
    ? `a change to Tables/${table}, which now has ${count(rows, 'row')} (version ${version})`
    : `${count(rows, 'row')} to Tables/${table} (${rebuilt ? 'rebuilt' : mode}, version ${version}${rowsDropped ? ', with rows dropped' : ''})`;

const names = (files: readonly ActionFile[]) => listSome(files, (file) => file.name);

/** What an action says, apart from a report's contacts. */
export function actionDetail(action: Action): string {
  switch (action.type) {
    case 'pull': {
      const { files, reason } = action;
      const first = files[0]?.destination ?? '';
      const what =
        files.length === 1
          ? `${names(files)} to ${first}`
          : `${describeFiles(files)} to ${folderOf(first)}/: ${names(files)}`;
      return `${what} (${PULL_REASONS[reason]})`;
    }
    case 'load':
      return action.rebuilt ? describeLoad(action) : `${describeLoad(action)} from the run ${action.run}`;
    case 'skip':
      return `${names(action.files)} unchanged (${SKIP_BASES[action.basis]})`;
    case 'hold':
      return `${action.reason}: ${names(causesOf(action.reason, action.files))}. To release it: ${action.release}`;
    case 'no_files':
      return `nothing in ${joinPath(action.container ?? '', action.folder)} matches ${action.filter}`;
    case 'group_ready': {
      const members = listSome(action.members, ({ connection, object }) => `${connection}/${object}`);
      return `every member is in: ${members} (${count(action.manifests.length, 'manifest')})`;
    }
    case 'report':
      return `${action.kind}: ${action.message}`;
  }
}

/** Describes an action as a short label and a detail text. */
export function describeAction(action: Action): { label: string; detail: string } {
  if (action.type !== 'report') return { label: action.type, detail: actionDetail(action) };
  const label = action.state === 'firing' ? action.severity.toUpperCase() : 'resolved';
  return { label, detail: [actionDetail(action), ...describeContacts(action)].join(' | ') };
}
