import { baseName, folderOf } from '../core/util/paths.js';
import { joined, type Proposal } from './proposal.js';
import { proposeOrder } from './proposeNames.js';
import type { Overlap } from './sampleRows.js';

const OTHER_MODES = {
  latest: 'If each file has all the rows, set PullMode: latest.',
  append: 'If each file has only new rows, set PullMode: incremental.',
  set: 'If the files are the parts of one delivery, remove PullMode, and set ExpectedFiles or CompletionMarker.',
};

const pullMode = (PullMode: string, comment: string, more = {}): Proposal => ({
  settings: { PullMode, ...more },
  comments: { PullMode: comment },
});

/** How files with varying names make up the table. `overlap` is that of the last two. */
export function proposeMode(names: readonly string[], hasMarker: boolean, overlap?: Overlap): Proposal {
  if (hasMarker) {
    const marker = { CompletionMarker: '^_SUCCESS$' };
    if (names.every((name) => folderOf(name) === ''))
      return {
        settings: marker,
        comments: { CompletionMarker: 'The files are one delivery, which is complete once this file is there.' },
      };
    return pullMode('latest', `Each folder is taken for a full dump. ${OTHER_MODES.append}`, marker);
  }
  const { key, earlier = 0, later = 0, shared = 0 } = overlap ?? {};
  const what = `${shared} of their ${earlier} and ${later} ${key === undefined ? 'rows' : `values of ${key}`}`;
  if (shared > 0 && shared >= 0.8 * earlier && shared >= 0.5 * later) {
    const comment = `The last two samples share ${what}, so each is taken for a full dump that overwrites the table. ${OTHER_MODES.append}`;
    return joined(pullMode('latest', comment), proposeOrder(names, true));
  }
  const order = proposeOrder(names, false);
  if (shared > 0 && key !== undefined) {
    const comment = `The last two samples share ${what}, so each is taken to have new and changed rows. If a row never replaces another, remove Mode and UpsertKeyColumns.`;
    return joined(pullMode('incremental', comment, { Mode: 'merge', UpsertKeyColumns: [key] }), order);
  }
  const why = overlap ? `The last two samples share ${what}` : 'One sample does not show how the files go together';
  const mayBeSet = names.every((name) => /^part|^\D*\d\D*$/.test(baseName(name)));
  return joined(
    pullMode(
      'incremental',
      `${why}, so each file is appended. ${OTHER_MODES.latest} ${mayBeSet ? OTHER_MODES.set : ''}`.trim(),
    ),
    order,
  );
}
