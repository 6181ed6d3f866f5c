import { createHash } from 'node:crypto';
import { mapping } from '../../config/section.js';
import type { Settings } from '../../config/valueTypes.js';
import * as types from '../../config/valueTypes.js';
import { pathProblem } from '../../core/util/paths.js';
import { VERBS, type ExpectedFile } from './scenario.js';

const { InvalidValueError, quote, text } = types;

export const CLOCK_ONLY = /^\d\d?:\d\d(:\d\d(\.\d+)?)?$/;
const BASE64_MD5 = /^[A-Za-z0-9+/]{22}==$/;

/** A label that is itself an MD5 stands for bytes with that hash. */
export const md5Of = (label: string): string =>
  BASE64_MD5.test(label) ? label : createHash('md5').update(label).digest('base64');

/** Kept as text, because its zone comes from the object and its date may come from the previous line. */
const time: types.ValueType<string> = {
  ...types.time,
  parse: (node, diagnostics) =>
    node.kind === 'text' && CLOCK_ONLY.test(node.text) ? node.text : types.time.parse(node, diagnostics),
};

// Not trimmed: a blob's name may end in a space.
const fileName = types.scalar('file name', (_trimmed, { text: name }) => {
  const problem = name === '' || name.endsWith('/') ? 'it names no file' : pathProblem(name);
  if (problem) throw new InvalidValueError(`${quote(name)} cannot be a file's name: ${problem}.`);
  return name;
});

const bytes = types.number({ min: 0, max: Number.MAX_SAFE_INTEGER, integer: true });

const hours = types.number({ min: 0, max: 1e9 });

const size: types.ValueType<number | 'unknown'> = {
  ...bytes,
  parse(node, diagnostics) {
    if (node.kind !== 'text') return bytes.parse(node, diagnostics);
    if (/^\d{1,3}\.\d{3}$/.test(node.text)) throw new InvalidValueError('Write the number of bytes with no separator.');
    return /^unknown$/i.test(node.text) ? 'unknown' : bytes.parse(node, diagnostics);
  },
};

const md5 = types.scalar('MD5 or none', (value) => {
  if (/^none$/i.test(value)) return 'none';
  if (/^[0-9a-f]{32}$/i.test(value)) return Buffer.from(value, 'hex').toString('base64');
  if (BASE64_MD5.test(value)) return value;
  throw new InvalidValueError(`${quote(value)} is not an MD5 in hex or base64. For a label, use Content.`);
});

const content = types.scalar('label', md5Of);

const STEP_KEYS = {
  At: { type: time, meaning: 'When Landfall receives the event.' },
  Arrives: { type: fileName, meaning: 'The file is written.' },
  Begins: { type: fileName, meaning: 'An upload starts.' },
  Found: { type: fileName, meaning: 'A listing finds a file that had no event.' },
  Renamed: { type: fileName, meaning: 'The old name.' },
  Deleted: { type: fileName, meaning: 'The file is deleted.' },
  To: { type: fileName, meaning: 'The new name.' },
  Size: { type: size, meaning: 'In bytes.' },
  MD5: { type: md5, meaning: 'What the store claims.' },
  Content: { type: content, meaning: 'A label that stands for the bytes.' },
  Modified: { type: time, meaning: 'When it happened.' },
  ETag: { type: text, meaning: 'The version.' },
  Sequencer: { type: text, meaning: 'Orders the events of one name.' },
} satisfies Settings;

const step = mapping(STEP_KEYS, (values, _layer, { at }) => ({
  ...values,
  at,
  verbs: VERBS.filter((verb) => values[verb] !== undefined),
}));

const fileMapping = mapping(
  {
    Name: { type: fileName, meaning: 'The base name.' },
    Size: { type: bytes, meaning: 'In bytes.' },
    AgeHours: { type: hours, meaning: 'Of a stale file.' },
    Destination: { type: text, meaning: 'How the destination starts.' },
  },
  ({ Name, ...rest }): ExpectedFile => {
    if (Name === undefined) throw new InvalidValueError('Each file needs a Name.');
    return { Name, ...rest };
  },
);

const expectedFile: typeof fileMapping = {
  ...fileMapping,
  parse: (node, diagnostics) =>
    node.kind === 'text' ? { Name: fileName.parse(node, diagnostics) } : fileMapping.parse(node, diagnostics),
};

const word = { type: types.scalar('word', (value) => value.toLowerCase()), meaning: "As in the action's JSON." };

const expectation = mapping(
  {
    At: { type: time, meaning: 'When it is due.' },
    Type: word,
    Reason: word,
    Basis: word,
    Kind: word,
    State: word,
    Severity: word,
    Cause: word,
    LateHours: { type: hours, meaning: 'How late the delivery was that resolves a report.' },
    Files: { type: types.listOf(expectedFile), meaning: 'All its files, in order.' },
    Message: { type: text, meaning: "A part of the report's message." },
  },
  (values, _layer, { at }) => ({ ...values, at }),
);

export const SCENARIO_KEYS = {
  Name: { type: text, meaning: 'What the scenario shows.' },
  Config: { type: types.listOf(types.localPath), meaning: 'The main files.' },
  Object: { type: text, meaning: 'The object under test.' },
  Settings: { type: types.anything, meaning: "An object's settings, instead of a configuration." },
  From: { type: time, meaning: 'When the clock starts.' },
  Until: { type: time, meaning: 'When it stops.' },
  Timeline: { type: types.entriesOf('Timeline', step), meaning: 'What happens.' },
  Expect: { type: types.entriesOf('Expect', expectation), meaning: 'Every action, in order.' },
} satisfies Settings;

export type WrittenStep = NonNullable<ReturnType<typeof step.parse>>;
export type WrittenExpectation = NonNullable<ReturnType<typeof expectation.parse>>;
