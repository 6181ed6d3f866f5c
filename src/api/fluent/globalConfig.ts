import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { describeLocation, Diagnostics } from '../../config/diagnostics.js';
import { readTree } from '../../config/readTree.js';
import { isEmpty, plainValue, type Field, type Node } from '../../config/tree.js';
import { describeError, LandfallError, UsageError } from '../../core/util/errors.js';
import {
  findOption,
  optionsIn,
  requireOption,
  SECTION_NAMES,
  type Option,
  type SectionName,
  type Sections,
} from './options.js';
import { checkOption, defaultOf } from './optionValues.js';

/** The options that were set explicitly. An unset option falls back to the parent scope. */
export class ExplicitOptions {
  private readonly values = new Map<string, unknown>();

  constructor(private readonly parent?: ExplicitOptions) {}

  get(option: Option): unknown {
    return this.values.get(`${option.section}.${option.name}`) ?? this.parent?.get(option);
  }

  effective(option: Option): unknown {
    return this.get(option) ?? defaultOf(option.key);
  }

  /** An empty value means not set, as in the configuration. */
  set({ section, name, key }: Option, value: unknown): void {
    const given = value === '' ? undefined : (value ?? undefined);
    if (given !== undefined) checkOption(key, given);
    this.values.set(`${section}.${name}`, structuredClone(given));
  }

  /** The options that are set, keyed by option name or by configuration key. */
  entries(sections: readonly SectionName[], by: 'name' | 'key'): Record<string, unknown> {
    const given = optionsIn(sections).filter((option) => this.get(option) !== undefined);
    return Object.fromEntries(given.map((option) => [option[by], this.get(option)]));
  }
}

export const globalOptions = new ExplicitOptions();

export type GlobalConfig = { readonly [Name in SectionName]: Partial<Sections[Name]> } & {
  readonly destinationTable: { increment?: Sections['destinationTable']['mode'] };
  /** Writes the options that were set explicitly, as JSON. */
  saveToFile(path: string): void;
  /** Sets the options that the file contains and keeps the others. If the file has an error, nothing is set. */
  loadFromFile(path: string): void;
};

function sectionOf(section: SectionName): object {
  const view = {};
  for (const option of optionsIn([section]))
    Object.defineProperty(view, option.name, {
      enumerable: true,
      get: () => globalOptions.effective(option),
      configurable: true,
    });
  return new Proxy(view, {
    get(target, name): unknown {
      const option = typeof name === 'string' ? findOption([section], name) : undefined;
      return Reflect.get(target, option?.name ?? name);
    },
    set: (_, name, value) => (globalOptions.set(requireOption([section], String(name)), value), true),
    deleteProperty: (_, name) => (globalOptions.set(requireOption([section], String(name)), undefined), true),
  });
}

function saveToFile(path: string): void {
  const sections = SECTION_NAMES.map((section) => [section, globalOptions.entries([section], 'name')]);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${JSON.stringify(Object.fromEntries(sections), null, 2)}\n`);
  } catch (error) {
    throw new LandfallError(`${path} was not saved: ${describeError(error)}`);
  }
}

function loadFromFile(path: string): void {
  const diagnostics = new Diagnostics();
  const fieldsOf = (node?: Node): Field[] => {
    if (node?.kind === 'map') return node.fields;
    if (node && !isEmpty(node)) diagnostics.error(node.at, undefined, 'Write it as { "csv": { "delimiter": ";" } }.');
    return [];
  };
  const loaded = new ExplicitOptions();
  for (const section of fieldsOf(readTree(resolve(path), diagnostics))) {
    const known = SECTION_NAMES.filter((name) => name.toLowerCase() === section.key.toLowerCase());
    for (const { key, at, value } of fieldsOf(section.value)) {
      const option = findOption(known, key);
      // A file saved by bifabrik also has settings for its other sources and destinations.
      if (!option) process.emitWarning(`${describeLocation(at)}: ${section.key}.${key} is unknown, and is ignored.`);
      try {
        if (option) loaded.set(option, plainValue(value));
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        diagnostics.error(at, undefined, error.message);
      }
    }
  }
  diagnostics.throwIfErrors();
  for (const option of optionsIn(SECTION_NAMES))
    globalOptions.set(option, loaded.get(option) ?? globalOptions.get(option));
}

/** The default options for all later loads. A load can override them. */
export const config = Object.freeze({
  ...Object.fromEntries(SECTION_NAMES.map((section) => [section, sectionOf(section)])),
  saveToFile,
  loadFromFile,
}) as GlobalConfig;
