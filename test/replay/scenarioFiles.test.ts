import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { runReplay } from '../../src/replay/engine.js';
import { recordsOf } from '../../src/replay/logs/recordsOf.js';
import { expectationOf } from '../../src/replay/scenario/compare.js';
import { readScenarios } from '../../src/replay/scenario/readScenarios.js';
import { saveScenario } from '../../src/replay/scenario/saveScenario.js';
import { describeDifference, runScenario } from '../../src/replay/scenario/runScenario.js';
import { blobEvent } from '../standins/events.js';
import { makeProject } from '../support/project.js';

const CONFIG = `
Connections: [{ ConnectionName: acme, ConnectionType: azblob, KeyvaultSecretConnectionstring: s, Container: drop }]
Defaults: { Connection: acme, SourceFolder: in, SourceFilter: '\\.csv', BronzeSkipIfSourceUnchanged: true }
Objects:
  - { SourceTable: orders }
  - { SourceTable: sales, PullMode: incremental, TimeZone: America/St_Johns }
`;
const SETTINGS = 'Settings: { SourceTable: a.csv, BronzeMaxFileAgeHours: 2 }\n';
const TIMELINE = 'Timeline:\n- { At: 2026-03-02 06:00, Arrives: a.csv }\n';

function read(text) {
  const project = makeProject(CONFIG, { 's.yaml': text });
  return readScenarios([project.path('s.yaml')]);
}

describe('a malformed scenario', () => {
  const step = (text) => `${SETTINGS}${TIMELINE}- ${text}\nExpect: []`;
  test.each([
    [
      `${SETTINGS}${TIMELINE}Expect: []\nUntill: 07:00`,
      ':5: error: Untill: This key is unknown. The nearest known key is Until.',
    ],
    [`${SETTINGS}${TIMELINE}Expect:\n- { Type: pull, Reasn: changed }`, ':5: error: Reasn: This key is unknown.'],
    [`${SETTINGS}${TIMELINE}Expect:\n- { Type: pull, Files: [{ Name: a, Sise: 1 }] }`, ':5: error: Sise'],
    [`Settings: { SourceTable: a.csv, AllowEmty: true }\n${TIMELINE}Expect: []`, ':1: error: AllowEmty'],
    [`${SETTINGS}${TIMELINE}Expect:\n- { At: 06:00 }`, ':5: error: Expect: An action needs a Type'],
    [`${SETTINGS}${TIMELINE}Expect:\n- pull`, ':5: error: Expect: This takes a mapping'],
    [`${SETTINGS}${TIMELINE}`, 'Expect: It is missing'],
    [`${SETTINGS}Expect: []`, 'the clock never starts'],
    [`${SETTINGS}${TIMELINE}Until: 05:00\nExpect: []`, ':4: error: Until'],
    [`${SETTINGS}From: 06:00\nExpect: []`, 'needs its date'],
    [`Config: landfall.yaml\n${TIMELINE}Expect: []`, 'Object: It is missing'],
    [`Config: landfall.yaml\nObject: order\n${TIMELINE}Expect: []`, ':2: error: Object: No object is named "order"'],
    [`Config: landfall.yaml\n${SETTINGS}${TIMELINE}Expect: []`, 'Keep one'],
    [step('{ At: 05:00, Arrives: a.csv }'), ':4: error: At: It is earlier'],
    [step('{ At: 25:00, Arrives: a.csv }'), 'not a time of day'],
    [step('{ At: 02/03/2026 07:00, Arrives: a.csv }'), 'year first'],
    [step('{ Arrives: a.csv }'), 'needs At'],
    [step('{ At: 07:00, Arrives: a.csv, Deleted: a.csv }'), 'exactly one'],
    [step('{ At: 07:00, Renamed: a.csv }'), 'Renamed and To'],
    [step('{ At: 07:00, Arrives: a.csv, Size: 1.000 }'), 'no separator'],
    [step('{ At: 07:00, Arrives: a.csv, MD5: 0cc175b9 }'), 'not an MD5'],
    ['', 'A scenario is a mapping'],
    ['[]', 'A scenario is a mapping'],
  ])('%#: says where and why', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});

describe('a scenario result', () => {
  const resultFor = (expectations) =>
    runScenario(read(`${SETTINGS}${TIMELINE}Until: 09:00\nExpect: [${expectations}]`)[0]);
  const PULL = '{ Type: pull }';

  test('accepts keys and words in any case', async () => {
    expect((await resultFor('{ type: PULL, files: a.csv }, { TYPE: Report, message: a.csv }')).passed).toBe(true);
  });

  test.each([
    ['At: 08:00', 'At'],
    ['Kind: silent', 'Kind'],
    ['State: resolved, Severity: info', 'State, Severity'],
    ['Reason: stale', 'Reason'],
    ['Files: []', 'Files'],
    ['Files: [a.csv, b.csv]', 'Files'],
    ['Files: { Name: a.csv, Size: 1 }', 'Files'],
    ['Files: { Name: a.csv, AgeHours: 9 }', 'Files'],
    ['Files: { Name: a.csv, Destination: Files }', 'Files'],
    ['Cause: near_miss', 'Cause'],
    ['LateHours: 1', 'LateHours'],
    ['Message: all is well', 'Message'],
  ])('fails on %s', async (fields, keys) => {
    const result = await resultFor(`${PULL}, { Type: report, ${fields} }`);
    expect(result.passed).toBe(false);
    expect(describeDifference(result)[1]).toContain(`# differs in ${keys}, `);
  });

  test.each([
    [PULL, ' +'],
    ['', '++'],
    [`${PULL}, { Type: skip }, { Type: report }`, ' - '],
    [`{ Type: report }, ${PULL}`, '+ -'],
    [`${PULL}, { Type: report }${', { Type: skip }'.repeat(60)}`, `  ${'-'.repeat(60)}`],
  ])('%#: marks what is missing and what is not expected', async (expectations, marks) => {
    const result = await resultFor(expectations);
    expect(result.passed).toBe(false);
    expect(
      describeDifference(result)
        .map((line) => line[0])
        .join(''),
    ).toBe(marks);
  });
});

describe('a saved scenario', () => {
  const START = Date.parse('2026-03-02T06:00:00Z');
  const fail = (message) => expect.fail(message);

  async function expectMatchesReplay(project, name, records, options) {
    const config = loadConfig(project.path('landfall.yaml'), { bronzeOptional: true });
    const replayed = [];
    project.write('saved.yaml', await saveScenario(config, name, [records], { ...options, onWarning: fail }));
    const [scenario] = readScenarios([project.path('saved.yaml')]);
    const onAction = (action) => action.object === name && replayed.push(expectationOf(action));
    await runReplay(config, [records], { ...options, untilMs: scenario.untilMs, onAction });
    const result = await runScenario(scenario);
    expect(result.passed).toBe(true);
    expect(result.pairings.map(({ actual }) => expectationOf(actual))).toEqual(replayed);
  }

  test('passes, and expects what the replay did', async () => {
    const project = makeProject(CONFIG);
    const name = fc.constantFrom(
      'in/a.csv',
      'in/a.csv.part',
      'in/ b, #"é": [1]\n.csv ',
      'in/null',
      'stage/a.csv',
      'in/A.CSV',
      'in/new/a.csv',
    );
    const change = fc.record({
      afterSeconds: fc.constantFrom(0, 0.25, 3, 600, 9000),
      lateSeconds: fc.constantFrom(0, 0, 0, 2, 700),
      duplicated: fc.boolean(),
      event: fc.oneof(
        fc.record({ name, size: fc.nat(2), md5: fc.constantFrom(undefined, 'DMF1ucDxtqgxw5niaXcmYQ==', 'odd') }),
        fc.record({ name, size: fc.nat(1), api: fc.constant('CreateFile') }),
        fc.record({ name, type: fc.constant('BlobDeleted') }),
        fc.record({ name, type: fc.constant('BlobRenamed'), sourceName: name }),
      ),
    });
    const from = fc.constantFrom(undefined, START + 700_000);
    const property = fc.asyncProperty(
      fc.array(change, { minLength: 1, maxLength: 12 }),
      fc.constantFrom('orders', 'sales'),
      from,
      async (changes, object, fromMs) => {
        let time = START;
        const records = changes.flatMap(({ afterSeconds, lateSeconds, duplicated, event }) => {
          time += afterSeconds * 1000;
          const [record] = recordsOf(blobEvent({ container: 'drop', time, ...event }), {
            onProblem: fail,
            onIgnored: fail,
          });
          const late = { ...record, atMs: time + lateSeconds * 1000 };
          return duplicated ? [record, late] : [late];
        });
        await expectMatchesReplay(
          project,
          object,
          records.sort((a, b) => a.atMs - b.atMs),
          { fromMs },
        );
      },
    );
    await fc.assert(property, { seed: 5, numRuns: Number(process.env.RUNS ?? 150) });
  });

  test('keeps what checks learned, and renamed folders', async () => {
    const at = (minutes) => START + minutes * 60_000;
    const event = (minutes, more) =>
      recordsOf(blobEvent({ container: 'drop', name: 'in/a.csv', time: at(minutes), ...more }), {})[0];
    const seen = (minutes, cause, etag, md5) => {
      const files = [{ name: 'a.csv', size: 100, etag, md5, modifiedMs: at(Math.floor(minutes / 10) * 10) }];
      const place = { object: 'acme/orders', container: 'drop', folder: 'in' };
      return {
        atMs: at(minutes),
        observed: { ...place, cause, askedMs: at(minutes), seenMs: at(minutes), files, gone: [] },
      };
    };
    const [x, y] = ['DMF1ucDxtqgxw5niaXcmYQ==', 'kutf/uauL+w61xx3dTFXjw=='];
    const project = makeProject(CONFIG);
    const records = [
      ...[
        event(0, { etag: '1' }),
        seen(5 / 60, 'window', '1', x),
        event(10, { etag: '2' }),
        seen(10 + 5 / 60, 'window', '2', y),
      ],
      ...[seen(25, 'reconcile', '3', y), event(30, { name: 'stage/b.csv' })],
      event(40, { type: 'DirectoryRenamed', name: 'in', sourceName: 'stage' }),
    ];
    await expectMatchesReplay(project, 'orders', records, {});
    expect(project.read('saved.yaml').match(/Type: \w+, \w+: \w+/g)).toEqual(
      ['pull, Reason: first_run', 'pull, Reason: changed', 'skip, Basis: md5', 'pull, Reason: changed'].map(
        (text) => `Type: ${text}`,
      ),
    );
  });
});
