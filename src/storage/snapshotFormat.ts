import { StringDecoder } from 'node:string_decoder';
import { emptyState, type MutableState, type ObjectState } from '../core/ledger/state.js';
import type { FileVersion } from '../core/model/files.js';

// The first line is the state. Its two maps that grow with the folder follow in lines of their own, so that no text or
// array of the whole is ever built.

/** A snapshot only saves reading. One in another format is ignored, and the entries are folded again. */
const SNAPSHOT_FORMAT = 3;
const FILES_PER_LINE = 500;
const LAST_LINE = '"end"';

/** In `pulled`, a name stands for the version in `settled`. */
type FileLine = [map: 'settled' | 'pulled', files: (FileVersion | string)[]];

const writeMaps = (_: string, value: unknown) => (value instanceof Map ? { $map: [...value] } : value);

function readMaps(_: string, value: unknown): unknown {
  const pairs = (value as { $map?: [unknown, unknown][] } | null)?.$map;
  return pairs ? new Map(pairs) : value;
}

function* fileLines(state: ObjectState): Generator<FileLine> {
  for (const map of ['settled', 'pulled'] as const) {
    const files: FileLine[1] = [];
    for (const [name, file] of state[map]) {
      files.push(map === 'pulled' && state.settled.get(name) === file ? name : file);
      if (files.length === FILES_PER_LINE) yield [map, files.splice(0)];
    }
    if (files.length > 0) yield [map, files];
  }
}

export function encodeSnapshot(state: ObjectState): Buffer {
  const head = { format: SNAPSHOT_FORMAT, state: { ...state, settled: new Map(), pulled: new Map() } };
  const lines = Array.from(fileLines(state), (line) => Buffer.from(`${JSON.stringify(line)}\n`));
  return Buffer.concat([Buffer.from(`${JSON.stringify(head, writeMaps)}\n`), ...lines, Buffer.from(LAST_LINE)]);
}

async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const [first = '', ...others] = decoder.write(chunk).split('\n');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  yield rest;
}

function stateIn(line: string): MutableState | undefined {
  const { format, state } = JSON.parse(line, readMaps) as { format: unknown; state: MutableState };
  const isWhole = Object.entries(emptyState()).every(
    ([key, empty]: [string, unknown]) =>
      empty == null || (Reflect.get(state, key) as unknown)?.constructor === empty.constructor,
  );
  return format === SNAPSHOT_FORMAT && isWhole ? state : undefined;
}

function addFiles(state: MutableState, [map, files]: FileLine): MutableState | undefined {
  for (const each of files) {
    const file = typeof each === 'string' ? state.settled.get(each) : each;
    if (!file) return undefined;
    state[map].set(file.name, file);
  }
  return state;
}

/** Undefined if it is damaged, cut short, or of another release. `size` is about its number of bytes. */
export async function decodeSnapshot(
  chunks: AsyncIterable<Uint8Array>,
): Promise<{ state: MutableState; size: number } | undefined> {
  let state: MutableState | undefined;
  let size = 0;
  for await (const line of linesOf(chunks)) {
    if (line === LAST_LINE) return state && { state, size };
    size += line.length;
    try {
      state = state ? addFiles(state, JSON.parse(line) as FileLine) : stateIn(line);
    } catch {
      return undefined;
    }
    if (!state) return undefined;
  }
  return undefined;
}
