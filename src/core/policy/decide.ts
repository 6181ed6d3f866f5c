import { marksToRecord } from '../events/uploads.js';
import type { Fact } from '../ledger/facts.js';
import { isSettled } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import type { Decision } from '../model/decision.js';
import type { FileVersion } from '../model/files.js';
import { LAKEHOUSE, LOCAL_DISK } from '../model/settings.js';
import { compareSets, equalContent } from './content.js';
import { decideIncremental } from './decideIncremental.js';
import { decideSnapshot, isComplete } from './decideSnapshot.js';
import { endedHolds } from './holds.js';

export function decide(input: CheckInput): Decision {
  const { object, files, listed } = input;
  // A script's files land when it runs.
  if (object.type === 'script') return { situation: 'nothing_new' };
  if (files.length === 0) return { situation: listed && !object.archive ? 'no_files' : 'nothing_new' };
  return object.mode === 'snapshot' ? decideSnapshot(input) : decideIncremental(input);
}

/** With `UnchangedCheck: content`, the files whose bytes must be read before they can be called unchanged. */
export function filesToHash(input: CheckInput): FileVersion[] {
  const { object, state, files, waiting } = input;
  if (object.unchangedCheck !== 'content') return [];
  if (object.mode === 'snapshot') {
    const couldSkip = object.skipUnchanged && waiting.size === 0 && isComplete(input);
    if (!couldSkip || !compareSets(state.pulled, files).unchanged) return [];
  }
  return files.filter(
    (file) =>
      file.md5 === undefined &&
      !isSettled(state, file) &&
      !waiting.has(file.name) &&
      equalContent(state.pulled.get(file.name), file) === 'size',
  );
}

/** Adds the MD5s that this check computed, or that an earlier one did for the same version. */
export function withHashes(input: CheckInput, hashed: ReadonlyMap<string, string | undefined>): CheckInput {
  const { state } = input;
  const md5Of = (file: FileVersion) =>
    file.md5 ?? hashed.get(file.name) ?? (isSettled(state, file) ? state.settled.get(file.name)?.md5 : undefined);
  return { ...input, files: input.files.map((file) => ({ ...file, md5: md5Of(file) })) };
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
  if (decision.skip) facts.push({ type: 'skip', ...decision.skip, mode });
  for (const hold of decision.holds ?? []) facts.push({ type: 'hold', ...hold, mode });
  return facts;
}
