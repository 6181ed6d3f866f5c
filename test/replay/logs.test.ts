import avro from 'avsc';
import fc from 'fast-check';
import { symlinkSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { messageLine } from '../../src/core/events/logLines.js';
import { UsageError } from '../../src/core/util/errors.js';
import { MAX_DEPTH, MAX_VALUE_CHARACTERS } from '../../src/replay/logs/jsonSplitter.js';
import { readLogs } from '../../src/replay/logs/readLogs.js';
import { recordsOf } from '../../src/replay/logs/recordsOf.js';
import { blobEvent } from '../standins/events.js';
import { makeProject } from '../support/project.js';

const START = Date.parse('2026-03-02T06:00:00Z');
const event = (name, minute = 0, more = {}) =>
  blobEvent({ container: 'drop', name, time: START + minute * 60_000, ...more });
const line = (value) => JSON.stringify(value);
const pretty = (value) => JSON.stringify(value, null, 2);
const ndjson = (values) => values.map((value) => `${line(value)}\n`).join('');

const NAMES = ['a.csv', 'é {"b"} [1].csv', 'c.csv'];
const [a, b, c] = NAMES.map((name, minute) => event(name, minute, minute === 1 ? { schema: 'cloudevents' } : {}));

async function read(paths, options = {}) {
  const found = { records: [], problems: [], warnings: [], ignored: [] };
  const batches = readLogs(paths, {
    onProblem: (problem) => found.problems.push(problem),
    onWarning: (message) => found.warnings.push(message),
    onIgnored: (reason) => found.ignored.push(reason),
    ...options,
  });
  for await (const batch of batches) found.records.push(...batch);
  return {
    ...found,
    names: found.records.map((record) => record.event?.path),
    lines: found.problems.map((problem) => problem.line),
  };
}

function pipeIn(chunks) {
  const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(chunks);
  onTestFinished(() => stdin.mockRestore());
}

function readPiped(content, chunkBytes = 65_536, options = {}) {
  const bytes = Buffer.from(content);
  async function* stdin() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  pipeIn(stdin());
  return read(['-'], options);
}

const readFolder = (files, folder = 'logs') => read([makeProject('', files).path(folder)]);

function capture(messages, options = {}) {
  const fields = [
    { name: 'SequenceNumber', type: 'long' },
    { name: 'EnqueuedTimeUtc', type: 'string' },
    { name: 'Body', type: ['null', 'bytes'] },
  ];
  const encoder = new avro.streams.BlockEncoder(
    { type: 'record', name: 'EventData', fields },
    { writeHeader: true, syncMarker: Buffer.from('a fixed 16 bytes'), ...options },
  );
  messages.forEach(([EnqueuedTimeUtc, text], SequenceNumber) =>
    encoder.write({ SequenceNumber, EnqueuedTimeUtc, Body: text === null ? null : Buffer.from(text) }),
  );
  return buffer(encoder.end());
}

describe('forms', () => {
  test('a byte order mark decides the encoding', async () => {
    const bytes = Buffer.from(`\uFEFF${ndjson([a, b])}`, 'utf16le');
    const expected = await readFolder({ 'logs/a.json': ndjson([a, b]) });
    for (const each of [bytes, Buffer.from(bytes).swap16()])
      expect(await readFolder({ 'logs/a.json': each })).toEqual(expected);
  });
  const deadLetter = { deadLetterReason: 'MaxDeliveryAttemptsExceeded', publishTime: '2026-03-05T00:00:00Z' };
  test.each(
    Object.entries({
      NDJSON: ndjson([a, b, c]),
      'no last line break': ndjson([a, b, c]).trimEnd(),
      'an array on one line': line([a, b, c]),
      'a pretty array': pretty([a, b, c]),
      'a pretty array with no indentation': pretty([a, b, c]).replace(/^ +/gm, ''),
      'an array with an event a line': `[\n${[a, b, c].map(line).join(',\n')}\n]`,
      'pretty events in a row': [a, b, c].map(pretty).join(''),
      'lines that are arrays': ndjson([[a, b], [], c]),
      'BOM, CRLF and blank lines': `\uFEFF${[a, b, c].map(line).join('\r\n \r\n')}\r\n`,
      gzip: gzipSync(ndjson([a, b, c])),
      'joined gzip files': Buffer.concat([gzipSync(ndjson([a])), gzipSync(ndjson([b, c]))]),
      'dead letters': pretty([a, b, c].map((each) => ({ ...each, ...deadLetter }))),
      'wrapped dead letters': pretty([a, b, c].map((each) => ({ deadLetterProperties: {}, event: each }))),
    }),
  )('%s, wherever the chunks end', async (_form, content) => {
    for (const chunkBytes of [1, 7, 65_536]) {
      const { names, records, problems, warnings } = await readPiped(content, chunkBytes);
      expect({ names, problems, warnings }).toEqual({ names: NAMES, problems: [], warnings: [] });
      expect(records.map(({ atMs }) => atMs - START)).toEqual([0, 60_000, 120_000]);
    }
  });

  test('an event may carry any extra JSON', async () => {
    const property = fc.asyncProperty(
      fc.jsonValue(),
      fc.nat(3),
      fc.integer({ min: 1, max: 900 }),
      async (extra, indent, size) => {
        const { names, problems } = await readPiped(
          JSON.stringify(
            [
              { extra, ...a },
              { ...b, extra },
            ],
            null,
            indent,
          ),
          size,
        );
        expect({ names, problems }).toEqual({ names: NAMES.slice(0, 2), problems: [] });
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  test("Landfall's own event log", async () => {
    const receivedAt = '2026-03-02T09:00:00.000Z';
    const observed = {
      object: 'x/a',
      container: 'drop',
      folder: '',
      cause: 'start',
      askedMs: 1,
      seenMs: 2,
      files: [],
      gone: [],
    };
    const { records, ignored, problems } = await readPiped(
      [
        messageLine({ json: [a, { type: 7 }] }, receivedAt),
        messageLine({ problem: 'the message is not JSON', text: '{' }, receivedAt),
        line({ format: 1, receivedAt, origin: 'check', observed }),
        line({ format: 1, receivedAt, origin: 'check', observed: { ...observed, files: 3 } }),
        line({ format: 2, receivedAt, message: a }),
      ].join('\n'),
    );
    const atMs = Date.parse(receivedAt);
    expect(records).toMatchObject([
      { atMs, event: { timeMs: START } },
      { atMs, observed },
    ]);
    expect(ignored).toHaveLength(2);
    expect(problems).toMatchObject([
      { line: 4, message: expect.stringContaining('observed.files') },
      { line: 5, message: expect.stringContaining('format 2') },
    ]);
  });

  test('values in memory', () => {
    const messages = [];
    const handlers = { onProblem: (text) => messages.push(text), onIgnored: (text) => messages.push(text) };
    expect(recordsOf([a, null, event('x', 0, { type: 'LifecyclePolicyCompleted' })], handlers)).toMatchObject([
      { atMs: START },
    ]);
    expect(messages).toEqual(['not a JSON object', 'Microsoft.Storage.LifecyclePolicyCompleted changes no file']);
  });
});

describe('bad input', () => {
  const two = ['a.csv', 'c.csv'];

  test.each(['Events of March', '[INFO] started', '42', '{"a":1}', '{"a":,}', '<html>', '}', '[{"a":'])(
    'the line %s affects no other line, in any position',
    async (bad) => {
      for (const place of [0, 1, 2]) {
        const { names, lines } = await readPiped([line(a), line(c)].toSpliced(place, 0, bad).join('\n'));
        expect({ names, lines }).toEqual({ names: two, lines: [place + 1] });
      }
    },
  );

  test('a line cut at any place affects no other line', async () => {
    for (const whole of [line(b), messageLine({ json: [b, b] }, '2026-03-02T06:00:00Z')]) {
      for (let length = 1; length < whole.length; length++) {
        const { names, lines } = await readPiped(`${line(a)}\n${whole.slice(0, length)}\n${line(c)}\n`);
        expect({ names, lines }).toEqual({ names: two, lines: [2] });
      }
    }
  });

  test.each([
    ['a missing comma', '"1.0",', '"1.0"'],
    ['a missing quote', '"1.0",', '"1.0,'],
    ['a missing brace', '    }\n  },', '    }\n  ,'],
    ['a bad time', '06:01:00.000Z', 'soon'],
  ])('%s breaks only one event of a pretty array', async (_fault, good, bad) => {
    const { names, lines } = await readPiped(pretty([a, b, c]).replace(good, bad));
    expect({ names, lines }).toEqual({ names: two, lines: [pretty([a]).split('\n').length] });
  });

  test('a truncated array yields its complete events', async () => {
    expect(await readPiped(line([a, c, b]).slice(0, -30))).toMatchObject({ names: two, lines: [1] });
    expect(await readPiped(pretty([a, c]).slice(0, -1))).toMatchObject({ names: two, lines: [1] });
  });

  test('a truncated gzip file yields its complete events', async () => {
    const { names, problems } = await readPiped(gzipSync(ndjson([a, c])).subarray(0, -4));
    expect(names).toEqual(two);
    expect(problems).toMatchObject([{ message: expect.stringContaining('gzip file is truncated') }]);
  });

  test.each([
    ['with a byte order mark', Buffer.from(line(a), 'utf16le').swap16()],
    ['not gzip, Avro, or JSON', Buffer.from('PK\x03\x04\x14\0\0\0\x08\0')],
    ['longer than the limit', `{"a":"${'x'.repeat(MAX_VALUE_CHARACTERS)}"}`],
    ['nested deeper', `{"a":${'['.repeat(MAX_DEPTH)}${']'.repeat(MAX_DEPTH)}}\n`],
  ])('reports once: %s', async (cause, content) => {
    expect((await readPiped(content)).problems).toMatchObject([{ line: 1, message: expect.stringContaining(cause) }]);
  });

  test('warns of text that is not UTF-8', async () => {
    expect((await readPiped(Buffer.from(line(b), 'latin1'))).warnings).toEqual([expect.stringContaining('not UTF-8')]);
  });

  test('a missing path is a usage error', async () => {
    await expect(read(['no-such.ndjson'])).rejects.toThrow(UsageError);
  });
});

describe('Event Hubs Capture', () => {
  const messages = [
    ['3/2/2026 12:00:05 AM', line([a, b])],
    ['3/2/2026 6:00:05 AM', '{'],
    ['3/2/2026 6:00:06 AM', null],
    ['03/02/2026 12:30:00 PM', line(c)],
    ['3/2/2026 1:00:00 PM', line(a)],
    ['2026-03-02T14:00:00.0000000Z', line(a)],
    ['14/3/2026 1:00:00 PM', line(a)],
  ];

  test.each(['null', 'deflate'])('follows the time of arrival, with the codec %s', async (codec) => {
    const { records, lines } = await readPiped(await capture(messages, { codec, blockSize: 1000 }), 300);
    expect(records.map(({ atMs }) => new Date(atMs).toISOString().slice(5, 19))).toEqual(
      ['00:00:05', '00:00:05', '12:30:00', '13:00:00', '14:00:00'].map((time) => `03-02T${time}`),
    );
    expect(lines).toEqual([2, 3, 7]);
  });

  test('a truncated file is reported', async () => {
    const whole = await capture([messages[3], messages[4]], { blockSize: 1000 });
    expect(await readPiped(whole.subarray(0, -40))).toMatchObject({ names: ['c.csv'], lines: [2] });
    expect(await readPiped(whole.subarray(0, 30))).toMatchObject({ names: [], lines: [1] });
  });

  test('damage at any place ends in records or a problem', async () => {
    const whole = await capture([messages[3], messages[4]], { blockSize: 1000 });
    for (let at = 4; at < whole.length; at += at < 320 ? 1 : 37) {
      const { names, ignored, problems } = await readPiped(Buffer.from(whole).fill(0xff, at, at + 1));
      expect(names.length + ignored.length === 2 || problems.length > 0, `byte ${at}`).toBe(true);
    }
  });

  test('a damaged count of entries is a problem, in the header or in a record', async () => {
    const long = (value) => avro.Type.forSchema('long').toBuffer(value);
    const endless = long(2 ** 50);
    const fields = [
      { name: 'Properties', type: { type: 'map', values: 'long' } },
      { name: 'Body', type: 'bytes' },
    ];
    const header = await buffer(
      new avro.streams.BlockEncoder({ type: 'record', name: 'E', fields }, { writeHeader: true }).end(),
    );
    const block = [long(1), long(endless.length), endless, header.subarray(-16)];
    for (const parts of [
      [header.subarray(0, 4), endless],
      [header, ...block],
    ]) {
      const { problems } = await readPiped(Buffer.concat(parts));
      expect(JSON.stringify(problems)).toContain('the Avro file is damaged');
    }
  });

  test('idle periods leave files that hold nothing', async () => {
    const files = {
      'logs/0/00.avro': '',
      'logs/0/05.avro': await capture([]),
      'logs/1/00.avro': await capture([messages[3]]),
    };
    expect(await readFolder(files)).toMatchObject({ names: ['c.csv'], problems: [], warnings: [] });
  });
});

describe('several files', () => {
  test('merge by time, ties by name, and each keeps its own order', async () => {
    const { names, warnings } = await readFolder({
      'logs/1.ndjson': ndjson([event('c', 2), event('f', 5), event('g', 4)]),
      'logs/2/x.json.gz': gzipSync(pretty([event('a', 0), event('d', 2), event('h', 6)])),
      'logs/3.log.1': ndjson([event('b', 1), event('e', 3)]),
    });
    expect({ names: names.join(''), warnings }).toEqual({ names: 'abcdefgh', warnings: [] });
  });

  test('a bad line is reported once, with its file', async () => {
    const { problems } = await readFolder({ 'logs/1.json': `oops\n${line(a)}`, 'logs/2.json': 'oops' });
    expect(problems.map(({ file, line }) => `${file.slice(-6)}:${line}`).sort()).toEqual(['1.json:1', '2.json:1']);
  });

  test('hidden, temporary and non-log files are skipped, and a link to a parent is not followed', async () => {
    const project = makeProject('', {
      'logs/a.json': line(a),
      'logs/.b.json': '?',
      'logs/c.json.tmp': '?',
      'logs/README.md': '?',
    });
    symlinkSync(project.path('logs'), project.path('logs/again'));
    const warnings = [expect.stringMatching(/1 file .*README\.md/)];
    expect(await read([project.path('logs')])).toMatchObject({ names: ['a.csv'], problems: [], warnings });
  });

  test('in a State folder only the event log is read', async () => {
    const files = { 'state/events/20260302/1.ndjson': line(a), 'state/ledger/x/a/1.json': '{"format":1}' };
    expect(await readFolder(files, 'state')).toMatchObject({ names: ['a.csv'], problems: [], warnings: [] });
  });

  test('a log far out of order gets one warning, and can be sorted', async () => {
    const log = ndjson([event('d', 600), event('b', 60), event('c', 60), event('a', 0)]);
    expect(await readPiped(log)).toMatchObject({ names: [...'dbca'], warnings: [expect.stringContaining('--sort')] });
    expect(await readPiped(log, 100, { sort: true })).toMatchObject({ names: [...'abcd'], warnings: [] });
  });
});

test('reads no further ahead than it is asked to', async () => {
  let chunks = 0;
  async function* stdin() {
    for (; ; chunks++) yield Buffer.from(ndjson([a, b, c]));
  }
  const ignore = () => undefined;
  pipeIn(stdin());
  for await (const batch of readLogs(['-'], { onProblem: ignore, onWarning: ignore, onIgnored: ignore })) {
    expect(chunks * 3).toBeLessThan(batch.length + 6);
    break;
  }
  expect(chunks).toBeGreaterThan(0);
});
