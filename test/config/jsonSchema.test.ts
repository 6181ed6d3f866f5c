import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { STARTER_FILES, STARTER_MAIN } from '../../src/cli/starter.js';
import { jsonSchema } from '../../src/config/reference.js';
import { inRepository } from '../deploy/repository.js';
import { filesIn } from '../support/project.js';
import { diagnosticsOf } from './loading.js';

const validate = new Ajv().compile(jsonSchema());
const accepts = (text) => validate(parse(text));

it('accepts the examples, the deployment and the starter project', () => {
  const files = ['examples', 'deploy']
    .flatMap((folder) => filesIn(inRepository(folder)).map((name) => `${folder}/${name}`))
    .filter((name) => name.endsWith('.yaml') && !/compose|scenarios/.test(name));
  expect(files.length).toBeGreaterThan(8);
  expect(files.filter((name) => !accepts(readFileSync(inRepository(name), 'utf8')))).toEqual([]);
  const starter = Object.entries({ 'landfall.yaml': STARTER_MAIN, ...STARTER_FILES });
  expect(starter.filter(([name, text]) => name.endsWith('.yaml') && !accepts(text))).toEqual([]);
});

it.each([
  '',
  'bronze: lake\nState:\nDefaults: { pullmode: Incremental, PullMode: "", MaxFileAgeHours: 3 }',
  'Table: { Connection: a, SourceTable: 2026, Columns: [{ Name: id }], AllowEmpty: yes }',
  'Connection: { ConnectionName: a, ConnectionType: AzBlob }',
  '[{ Connection: a, SourceTable: b }]',
  'Alerts: { Type: email, To: [a@example.com] }',
])('accepts %j', (text) => expect(accepts(text)).toBe(true));

it.each([
  'Bronse: lake',
  'Bronze: lake\nPullMode: snapshot',
  'Defaults: { PullMode: sometimes }',
  'Objects: [{ SourceTabel: a }]',
  'Table: { SourceTable: [a] }',
  'Alerts: [{ Type: pigeon }]',
])('refuses %j', (text) => expect(accepts(text)).toBe(false));

it('lets a JSON file name its schema', () => {
  const text = '{ "$schema": "schema.json", "Bronze": "lake" }';
  expect([accepts(text), diagnosticsOf('warning', text)]).toEqual([true, []]);
});
