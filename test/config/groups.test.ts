import { expect, it } from 'vitest';
import { diagnosticsOf, load, objectSetting } from './loading.js';

const withGroups = (text: string) => `${objectSetting()}Groups: ${text}\n`;

it('takes the settings that steps use from Defaults, and no step', () => {
  const defaults = 'Defaults: { FabricApiUrl: "http://127.0.0.1:9", Owner: ops, PostBronzeScript: each.js }';
  const [group] = load(
    `${withGroups('[{ name: g, objects: A, PostBronzePipeline: { Pipeline: p, Workspace: w } }]')}${defaults}`,
  ).groups;
  expect(group).toMatchObject({ id: 'group/g', withinMs: 12 * 3_600_000, owner: 'ops', postScript: undefined });
  expect([group.members[0].id, group.postPipeline?.apiUrl]).toEqual(['c/a', 'http://127.0.0.1:9']);
});

it.each([
  ['[{ Objects: a }]', 'A group has no Name'],
  ['[{ Name: g }]', 'The group g has no Objects'],
  ['[{ Name: g, Objects: [a, stock] }]', '"stock" matches no object'],
  ['[{ Name: g, Objects: "a, b" }]', 'For several, use a list'],
  ['[{ Name: g, Objects: a }, { Name: G, Objects: a }]', 'is also group/G'],
  ['[{ Name: a/b, Objects: a }]', 'it has a slash'],
  ['[{ Name: g, Objects: a, WithinHours: 0 }]', 'out of range'],
  ['[{ Name: g, Objects: a, PostBronzeNotebook: n }]', 'Workspace is missing'],
  ['[{ Name: g, Objects: a, PostBronzeScript: ../x.js }]', 'outside'],
  ['[]\nAlerts: [{ Type: pagerduty, KeySecret: k, Kinds: group_ready }]', 'never resolves'],
])('refuses %s', (text, message) => {
  expect(diagnosticsOf('error', withGroups(text))).toEqual([expect.stringContaining(message)]);
});

it('warns of a group without an active member', () => {
  const yaml = `${objectSetting('IsActive: false')}Groups: [{ Name: g, Objects: a }]`;
  expect(diagnosticsOf('warning', yaml)).toEqual([expect.stringContaining('never ready')]);
});
