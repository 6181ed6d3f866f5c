import type { Loaded } from '../../core/ledger/facts.js';
import type { FileType } from '../../core/model/tableSettings.js';
import { ExplicitOptions, globalOptions } from './globalConfig.js';
import {
  optionsIn,
  requireOption,
  type FileSourceOptions,
  type SectionName,
  type Sections,
  type TableOptions,
} from './options.js';
import type { RunOptions } from './runLoad.js';

/** One chainable setter for each option. */
type Fluent<Options, Rest> = Rest & {
  [Name in keyof Options]: (value: Options[Name]) => Fluent<Options, Rest>;
} & {
  /** Returns the effective value: this load's, or else the global one, or else the default. */
  option(key: string): unknown;
  option(key: string, value: unknown): Fluent<Options, Rest>;
};

export type TableLoad = Fluent<
  TableOptions & { increment: TableOptions['mode'] },
  { run(options?: RunOptions): Promise<Loaded> }
>;

export type FileSource<Type extends FileType> = Fluent<
  Sections[Type] & FileSourceOptions,
  { toTable(name: string): TableLoad }
>;

function fluent(
  values: ExplicitOptions,
  sections: readonly SectionName[],
  rest: object,
  aliases: string[] = [],
): object {
  function option(key: string, ...given: unknown[]): unknown {
    const found = requireOption(sections, key);
    if (given.length === 0) return values.effective(found);
    values.set(found, given[0]);
    return self;
  }
  const names = [...optionsIn(sections).map(({ name }) => name), ...aliases];
  const setters = names.map((name) => [name, (value: unknown) => option(name, value)] as const);
  const self: object = { ...Object.fromEntries(setters), option, ...rest };
  return self;
}

function fromFiles<Type extends FileType>(type: Type, glob: string): FileSource<Type> {
  const source = new ExplicitOptions(globalOptions);
  function toTable(name: string) {
    const values = new ExplicitOptions(source);
    const sections = [type, 'fileSource', 'destinationTable'] as const;
    async function run(options: RunOptions = {}) {
      // Copy the values now, so that later changes do not affect a running load.
      const given = { ...values.entries(sections, 'key'), FileType: type, TableName: name };
      const { runLoad } = await import('./runLoad.js');
      return runLoad(glob, given, options);
    }
    return fluent(values, sections, { run }, ['increment']);
  }
  return fluent(source, [type, 'fileSource'], { toTable }) as FileSource<Type>;
}

export const fromCsv = (glob: string): FileSource<'csv'> => fromFiles('csv', glob);
export const fromJson = (glob: string): FileSource<'json'> => fromFiles('json', glob);
export const fromXml = (glob: string): FileSource<'xml'> => fromFiles('xml', glob);
export const fromParquet = (glob: string): FileSource<'parquet'> => fromFiles('parquet', glob);
