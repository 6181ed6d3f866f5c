import type { Verdicts } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import { lastArrivalMs, versionOf } from '../model/files.js';
import { correctionDueMs, isComplete, newParts } from '../policy/decideSnapshot.js';
import { archivedPartsLacked, isInCurrentDump } from '../policy/latest.js';
import { usualSpanMs } from '../policy/sets.js';
import { listSome, shellWord } from '../util/text.js';

// `PullMode: latest`: the report on what came too late to be pulled.

const listNames = (files: readonly { name: string }[]) => listSome(files, ({ name }) => name);

/** When parts that came after their dump was pulled, and that cannot be pulled with it, are reported. */
export function latePartsDueMs(input: CheckInput): number {
  const { object, state, files } = input;
  if (!isInCurrentDump(input) || newParts(input).length === 0 || isComplete(input)) return Infinity;
  if (correctionDueMs(input) < Infinity) return Infinity;
  // The whole dump may be on its way again.
  return lastArrivalMs(files) + Math.max(object.settleMs, 2 * usualSpanMs(state));
}

export function outOfOrderVerdict(input: CheckInput): Verdicts['out_of_order'] {
  const { object, state, request, nowMs } = input;
  if (!object.takesLatest) return null;
  const force = `landfall pull ${shellWord(object.id)} --force`;
  const dueMs = request.options.force ? Infinity : latePartsDueMs(input);
  if (nowMs >= dueMs || (dueMs < Infinity && state.reports.has('out_of_order'))) {
    const [files, lacked] = [newParts(input), archivedPartsLacked(input)];
    const wayOut =
      lacked.length > 0
        ? `Ask for the whole dump again, or move ${listNames(lacked)} back from the archive.`
        : 'They are pulled once the folder is complete again.';
    const message = `These came after their dump was pulled, so they are missing from it: ${listNames(files)}. ${wayOut} To take the folder as it is, run: ${force}`;
    return { severity: 'warning', message, cause: 'late_part', files: files.map(versionOf) };
  }
  if (!state.outOfOrder) return null;
  const { files, latest } = state.outOfOrder;
  const message =
    `Not pulled: ${listNames(files)}. ${latest} is later in SourceOrder, although it came earlier or may have an earlier date. ` +
    `A dump that is later still ends this report. If that order is wrong, fix SourceOrder or remove the misnamed file, and run: ${force}`;
  return { severity: 'warning', message, cause: 'older_dump', names: [latest], files: [...files] };
}
