import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { applyEntry } from '../../src/core/ledger/fold.js';
import { cursorFact, cursorOf } from '../../src/core/ledger/notificationLog.js';
import { emptyState } from '../../src/core/ledger/state.js';
import { makeProject } from '../support/project.js';
import { BASE, load, diagnosticsOf } from './loading.js';

const OBJECTS = `${BASE}Objects: [{ Connection: c, SourceTable: orders }, { Connection: c, SourceTable: stock }]\n`;
/** The sinks start on line 7. */
const withSinks = (...sinks: string[]) => `${OBJECTS}Alerts:\n${sinks.map((sink) => `  - { ${sink} }\n`).join('')}`;
const names = (...sinks: string[]) => load(withSinks(...sinks)).sinks.map(({ name }) => name);

it('reads a sink in any letter case, and accepts an address that contains a signature', () => {
  const url = 'https://example.com/run?sig=abc';
  const { sinks, heartbeat } = load(
    `${withSinks(
      `type: Teams, URL: '${url}', minseverity: Critical, RepeatHours: '0.5'`,
      `Type: email, Secret: smtp, From: l@example.com, To: ['a@example.com; "B, b" <b@example.com>', c@example.com]`,
      'Type: pagerduty, KeySecret: pd',
    )}Heartbeat: { Url: '${url}' }`,
  );
  expect(sinks).toMatchObject([
    { target: { type: 'teams', address: { url } }, minSeverity: 'critical', repeatMs: 1_800_000, timeoutMs: 10_000 },
    {
      name: expect.stringMatching(/^email-smtp\./),
      target: { to: ['a@example.com', '"B, b" <b@example.com>', 'c@example.com'] },
    },
    {
      name: 'pagerduty-pd',
      repeatMs: Infinity,
      target: { address: { url: 'https://events.pagerduty.com/v2/enqueue' } },
    },
  ]);
  expect(heartbeat).toEqual({ address: { url } });
});

it('keeps the name of a sink when sinks are reordered or added, or filters change', () => {
  const [one, two] = ['Type: slack, Url: https://example.com/one', 'Type: slack, Url: https://example.com/two'];
  expect(names(two, 'Type: slack, Secret: s', `${one}, MinSeverity: critical`)).toEqual([
    ...names(two),
    'slack-s',
    ...names(one),
  ]);
  const similar = names(one, two, `${two}, Objects: stock`);
  expect(new Set(similar).size).toBe(3);
  expect(names(`${two}, Objects: stock`, two, one)).toEqual(similar.toReversed());
  expect(similar.join()).not.toMatch(/example|one|two/);
  expect(
    diagnosticsOf('advice', withSinks(two, `${two}, Objects: stock`)).filter((line) =>
      line.includes('Give each a Name'),
    ),
  ).toHaveLength(2);
  expect(names(`${one}, Name: Ops`)).toEqual(['ops']);
});

it('keeps the cursor of a sink whose Url is rotated, and does not give it to another sink', () => {
  const sinksAt = (...paths: string[]) =>
    load(withSinks(...paths.map((path) => `Type: slack, Url: https://example.com/${path}`))).sinks;
  const state = emptyState();
  applyEntry(state, { atMs: 0, facts: [cursorFact(sinksAt('old')[0], { entry: 7 })] });
  const [object] = load(withSinks('Type: slack, Secret: s')).objects;
  const cursors = (...paths: string[]) => sinksAt(...paths).map((sink) => cursorOf(state, sink, object)?.entry);
  expect([cursors('new'), cursors('new', 'old')]).toEqual([[7], [undefined, 7]]);
  expect(cursors(`other, Objects: '!${object.name}'`)).toEqual([undefined]);
});

it.each([
  ["Objects: 'ORD*'", ['orders']],
  ["Objects: ['c/s*']", ['stock']],
  ["Objects: '!orders'", ['stock']],
  ["Objects: ['*', '!st*'], Connections: C", ['orders']],
  ["Objects: '*', Connections: '!c'", []],
])('%s covers %j', (filter, expected) => {
  const { sinks, objects } = load(withSinks(`Type: slack, Secret: s, ${filter}`));
  expect(objects.filter(sinks[0].covers).map(({ name }) => name)).toEqual(expected);
});

it('warns of a glob that matches nothing', () => {
  expect(diagnosticsOf('warning', withSinks("Type: slack, Secret: s, Objects: 'orders, stock'"))).toEqual([
    expect.stringMatching(/^landfall.yaml:7 Objects: "orders, stock" matches nothing/),
  ]);
  expect(diagnosticsOf('warning', withSinks("Type: slack, Secret: s, Objects: '!*_test'"))).toEqual([]);
});

it('reports every error at its own line, and never quotes an address', () => {
  const cases = [
    ['Url: https://example.com/hush', /Set Type/],
    ['Type: slack', /either Url or Secret/],
    ['Type: slack, Url: example.com/hush', /not an http/],
    ['Type: slack, Secret: https://example.com/hush', /name of a secret/],
    ['Type: slack, Secret: s, To: a@example.com', /does not accept To/],
    ['Type: pagerduty, Secret: s', /Set KeySecret/],
    ['Type: email, Url: smtp://example.com/hush, From: a@example.com, To: b@example.com', /end at the port/],
    ['Type: email, Secret: s, From: a@example.com, To: a@example.com b@example.com', /Write a mail address/],
    ['Type: module, Path: missing.mjs', /no file/],
    ['Type: slack, Secret: a, Name: x', /own Name/],
    ['Type: teams, Secret: b, Name: X', /own Name/],
  ] as const;
  const errors = diagnosticsOf('error', withSinks(...cases.map(([sink]) => sink)));
  expect(errors).toEqual(cases.map(([, hint], n) => expect.stringMatching(`:${n + 7} .*${hint.source}`)));
  expect(errors.join()).not.toContain('hush');
});

it('uses the heartbeat address of the later main file', () => {
  const { path } = makeProject(`${OBJECTS}Heartbeat: { Url: https://example.com }`, {
    'live.yaml': 'Heartbeat: { Secret: beat }',
  });
  expect(loadConfig([path('landfall.yaml'), path('live.yaml')]).heartbeat).toEqual({ address: { secret: 'beat' } });
});
