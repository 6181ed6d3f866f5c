import { resolve } from 'node:path';
import { describeLocation } from '../config/diagnostics.js';
import { effectiveMain, effectiveObject, type Effective } from '../config/effective.js';
import { findObject } from '../config/findObject.js';
import { explainConfig } from '../config/load.js';
import { allOptions, jsonSchema, type Option } from '../config/reference.js';
import { saveConfig } from '../config/save.js';
import { count } from '../core/util/text.js';
import { tableLines } from '../insights/tableLines.js';
import { EXIT, printJson, printResult, printText, type CommonOptions } from './output.js';

const ORIGINS: Record<Effective['origin'], string> = {
  default: 'default',
  main: '',
  defaults: '(Defaults)',
  connection: '(connection)',
  object: '(object)',
};

function settingLines(title: string, settings: readonly Effective[]): string[] {
  const rows = settings.map(({ key, value, origin, file, line = 1 }) => {
    if (value === null) return [key, '-', 'not set'];
    const source = [file && describeLocation({ file, line }), ORIGINS[origin]].filter(Boolean).join(' ');
    return [key, typeof value === 'string' ? value : JSON.stringify(value), source];
  });
  return [title, ...tableLines(rows).map((line) => `  ${line}`)];
}

export function show(name: string | undefined, { config: files, json }: CommonOptions): number {
  const explained = explainConfig(files, { bronzeOptional: true });
  const wanted = name === undefined ? undefined : findObject(explained.config, name);
  const main = effectiveMain(explained);
  const objects = explained.objects
    .filter(({ settings }) => !wanted || settings === wanted)
    .map((object) => ({
      connection: object.settings.connection,
      object: object.settings.name,
      settings: effectiveObject(object),
    }));
  const ofObjects = objects.flatMap((each) => [
    '',
    ...settingLines(`${each.connection}/${each.object}`, each.settings),
  ]);
  printResult({ json }, [{ main, objects }], [...settingLines('Main file', main), ...ofObjects]);
  return EXIT.done;
}

export function save(target: string, { config: files, json }: CommonOptions): number {
  const explained = explainConfig(files, { bronzeOptional: true });
  const file = resolve(target);
  const confidential = saveConfig(explained, file);
  const { objects, diagnostics } = explained.config;
  const warnings = diagnostics.filter(({ level }) => level === 'warning').length;
  const lines = [`Saved ${count(objects.length, 'object')} to ${target}.`];
  if (warnings > 0)
    lines.push(`landfall validate reports ${count(warnings, 'warning')}. Unknown settings are not saved.`);
  if (confidential.length > 0)
    lines.push(
      `The file contains ${confidential.join(' and ')} in plain text, so it is readable only by you. Use Secret instead before you share it.`,
    );
  printResult({ json }, [{ file, objects: objects.length, confidential }], lines);
  return EXIT.done;
}

const SCOPES: Record<Option['scope'], string> = { main: 'Main file', object: 'Defaults, connections and objects' };

function describeOption({ key, type, default: fixed, otherwise, meaning }: Option): string {
  const unset = otherwise === 'required' ? otherwise : otherwise && `if not set: ${otherwise}`;
  const facts = [type, fixed === null ? unset : `default: ${fixed}`].filter(Boolean).join('; ');
  return `  ${key} (${facts})\n      ${meaning}`.replaceAll('`', '');
}

export function options({ json }: CommonOptions): number {
  const all = allOptions();
  const section = ([scope, title]: [string, string]) =>
    [title, ...all.filter((option) => option.scope === scope).map(describeOption)].join('\n');
  if (json) printJson([all]);
  else printText(Object.entries(SCOPES).map(section).join('\n\n'));
  return EXIT.done;
}

export function schema({ json }: CommonOptions): number {
  printText(JSON.stringify(jsonSchema(), null, json ? 0 : 2));
  return EXIT.done;
}
