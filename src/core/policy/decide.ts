import { marksToRecord } from '../events/uploads.js';
import type { Fact, Waiting } from '../ledger/facts.js';
import type { CheckInput } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import { LAKEHOUSE, LOCAL_DISK } from '../model/settings.js';
import { listSome } from '../util/text.js';
import { decideIncremental } from './decideIncremental.js';
import { decideSnapshot, describeIncomplete, newParts } from './decideSnapshot.js';
import { endedHolds } from './holds.js';
import { outdatedFacts } from './latest.js';
import { withKnownMd5 } from './unchanged.js';

export function decide(input: CheckInput): Decision {
  const { object, files, listed } = input;
  // A script's files land when it runs.
  if (object.type === 'script') return { situation: 'nothing_new' };
  if (files.length === 0)
    return { situation: listed && !object.archive && input.present.length === 0 ? 'no_files' : 'nothing_new' };
  return object.mode === 'snapshot' ? decideSnapshot(input) : decideIncremental(input);
}

function noFilesFact({ object: { filter, address } }: CheckInput): Fact {
  const container = [LOCAL_DISK, LAKEHOUSE].includes(address.container) ? null : address.container;
  return { type: 'no_files', filter: filter.source, container, folder: address.folder };
}

function vanishedNames({ state, present: files, listed }: CheckInput): string[] {
  const stillKnown = listed ? files.filter((file) => state.settled.has(file.name)).length : state.settled.size;
  if (stillKnown === state.settled.size) return [];
  const present = new Set(files.map((file) => file.name));
  return [...state.settled.keys()].filter((name) => !present.has(name));
}

const MAX_WAITING_NAMES = 20;

function waitingIn(input: CheckInput, { situation }: Decision): Waiting | undefined {
  // An empty file looks like an upload for a while, even once it has been pulled.
  const isPulledEmpty = (name: string) => input.state.settled.get(name)?.size === 0;
  const uploads = [...input.waiting.keys()].filter((name) => !isPulledEmpty(name));
  const isUploading = uploads.length > 0;
  if (!isUploading && situation !== 'incomplete') return undefined;
  const all = isUploading ? uploads : newParts(input).map(({ name }) => name);
  const message = isUploading
    ? `It waits for the upload of ${listSome(all, String)}.`
    : `It waits for the rest of the set: ${describeIncomplete(input)}.`;
  return { reason: isUploading ? 'upload' : 'part', names: all.slice(0, MAX_WAITING_NAMES), message };
}

/** A look-up cannot tell that the wait for another file has ended. */
function waitingFacts(input: CheckInput, decision: Decision): Fact[] {
  const [known, waiting] = [input.state.waiting, waitingIn(input, decision)];
  const isSame = known?.reason === waiting?.reason && known?.names.join('/') === waiting?.names.join('/');
  const knowsAll = input.listed || !known || known.names.every((name) => input.request.marks.has(name));
  return knowsAll && !isSame ? [{ type: 'waiting', waiting }] : [];
}

/** What the ledger keeps of a check, apart from its pull and its reports. */
export function factsOf(input: CheckInput, decision: Decision): Fact[] {
  const { object, state, request, files, nowMs } = input;
  const { mode } = object;
  const facts: Fact[] = [];
  if (!state.inspected) facts.push({ type: 'inspected' });

  const expiredMs = nowMs - object.settleMs - object.tickMs;
  const marks = marksToRecord(request.marks, state.uploads).filter((mark) => mark.timeMs >= expiredMs);
  if (marks.length > 0) facts.push({ type: 'uploads', marks, expiredMs });

  const vanished = vanishedNames(input);
  if (vanished.length > 0) facts.push({ type: 'forget', names: vanished, mode });
  const released = endedHolds(input);
  if (released.length > 0) facts.push({ type: 'release', names: released });

  if (decision.situation === 'no_files' && !state.noFilesSaid) facts.push(noFilesFact(input));
  if (files.length > 0 && state.noFilesSaid) facts.push({ type: 'files_found' });
  facts.push(...outdatedFacts(input, decision), ...waitingFacts(input, decision));
  const { skip } = decision;
  if (skip)
    facts.push({ type: 'skip', basis: skip.basis, files: skip.files.map((file) => withKnownMd5(input, file)), mode });
  for (const hold of decision.holds ?? []) facts.push({ type: 'hold', ...hold, mode });
  return facts;
}
