import { ExplicitOptions, globalOptions } from './globalConfig.js';
import {
  optionsIn,
  requireOption,
  type LoadedTable,
  type RunOptions,
  type SectionName,
  type Sections,
  type SourceOptions,
  type TableOptions,
} from './options.js';
import type { OptionValues } from './optionValues.js';
import type { Input } from './runLoad.js';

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
  { run(options?: RunOptions): Promise<LoadedTable> }
>;

type Source<Options> = Fluent<Options & Sections['log'] & Sections['security'], { toTable(name: string): TableLoad }>;
type FileType = 'csv' | 'json' | 'xml' | 'parquet';

export type FileSource<Type extends FileType> = Source<Sections[Type] & Sections['fileSource']>;
export type SharePointListSource = Source<Sections['sharePoint'] & SourceOptions>;

function fluent(values: ExplicitOptions, sections: readonly SectionName[], rest: object): object {
  function option(key: string, ...given: unknown[]): unknown {
    const found = requireOption(sections, key);
    if (given.length === 0) return values.effective(found);
    values.set(found, given[0]);
    return self;
  }
  const names = optionsIn(sections).flatMap(({ name }) => (name === 'mode' ? [name, 'increment'] : name));
  const setters = names.map((name) => [name, (value: unknown) => option(name, value)] as const);
  const self: object = { ...Object.fromEntries(setters), option, ...rest };
  return self;
}

/** `label` names the source in the log. `input` is imported on use, like all that reads or writes. */
function sourceOf(label: string, own: SectionName, fixed: OptionValues, input: () => Promise<Input>): object {
  const source = new ExplicitOptions(globalOptions);
  const sourceSections = [own, 'fileSource', 'log', 'security'] as const;
  function toTable(name: string) {
    const values = new ExplicitOptions(source);
    const sections = [...sourceSections, 'destinationTable'] as const;
    async function run(options: RunOptions = {}) {
      // Copy the values now, so that later changes do not affect a running load.
      const given = { ...values.entries(sections, 'key'), ...fixed, TableName: name };
      const { runLoad } = await import('./runLoad.js');
      return runLoad(label, await input(), given, options);
    }
    return fluent(values, sections, { run });
  }
  return fluent(source, sourceSections, { toTable });
}

const fromFiles = <Type extends FileType>(type: Type, glob: string) =>
  sourceOf(glob, type, { FileType: type }, async () =>
    (await import('./fileInput.js')).fileInput(glob),
  ) as FileSource<Type>;

export const fromCsv = (glob: string): FileSource<'csv'> => fromFiles('csv', glob);
export const fromJson = (glob: string): FileSource<'json'> => fromFiles('json', glob);
export const fromXml = (glob: string): FileSource<'xml'> => fromFiles('xml', glob);
export const fromParquet = (glob: string): FileSource<'parquet'> => fromFiles('parquet', glob);

/** `list` is the list's title or id. */
export const fromSharePointList = (siteUrl: string, list: string): SharePointListSource =>
  sourceOf(`the SharePoint list ${list}`, 'sharePoint', { FileType: 'json', JsonPath: '$.items' }, async () =>
    (await import('./sharePoint/listInput.js')).listInput(siteUrl, list),
  ) as SharePointListSource;
