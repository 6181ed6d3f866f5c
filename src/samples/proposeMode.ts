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
  const { key, earlier = 0, later = 0, shared = 0, rowNumber } = overlap ?? {};
  const what = `${shared} of their ${earlier} and ${later} ${key === undefined ? 'rows' : `values of ${key}`}`;
  if (shared > 0 && shared >= 0.8 * earlier && shared >= 0.5 * later) {
    const comment = `The last two samples share ${what}, so each is taken for a full dump that overwrites the table. ${OTHER_MODES.append}`;
    return joined(pullMode('latest', comment), proposeOrder(names, true));
  }
  const order = proposeOrder(names, false);
  const why = overlap ? `The last two samples share ${what}` : 'One sample does not show how the files go together';
  // A merge would lose rows if the column is no key after all.
  const merge =
    shared > 0 &&
    key !== undefined &&
    `If a row replaces an earlier one with the same ${key}, set Mode: merge and UpsertKeyColumns: [${key}].`;
  const numbered =
    rowNumber !== undefined &&
    `Both have the same numbers in ${rowNumber}, but those start at 1, and may only count the rows.`;
  const mayBeSet = names.every((name) => /^part|^\D*\d\D*$/.test(baseName(name)));
  return joined(
    pullMode(
      'incremental',
      [`${why}, so each file is appended.`, merge, numbered, OTHER_MODES.latest, mayBeSet && OTHER_MODES.set]
        .filter(Boolean)
        .join(' '),
    ),
    order,
  );
}
