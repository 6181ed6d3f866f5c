import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { fromCsv, fromJson, fromParquet, fromXml } from '../../src/api/fluent/fluent.js';
import { config } from '../../src/api/fluent/globalConfig.js';
import { SECTION_NAMES } from '../../src/api/fluent/options.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { makeProject } from '../support/project.js';
import { query } from '../tables/lake.js';

function enter(yaml: string, files: Record<string, string> = {}) {
  const project = makeProject(yaml, files);
  const before = process.cwd();
  process.chdir(project.cwd);
  onTestFinished(() => process.chdir(before));
  const rows = (table: string, select: string) => query(new FolderStore(project.cwd), table, select);
  return { ...project, rows };
}

function resetGlobals() {
  for (const section of SECTION_NAMES) for (const name of Object.keys(config[section])) delete config[section][name];
}

afterEach(() => {
  resetGlobals();
  vi.restoreAllMocks();
});

describe('a fluent load', () => {
  it("uses landfall.yaml's Bronze, loads in name order, and lets local options override global ones", async () => {
    const { rows } = enter('Bronze: lake', {
      'lake/Files/in/p10.csv': 'id|price\n1|2,5\n',
      'lake/Files/in/p9.csv': 'id|price\n1|1,5\n2|7\n',
      'lake/Files/in/old/p1.csv': 'not|this\n',
    });
    config.csv.delimiter = ';';
    config.csv.decimal = ',';
    const columns = ['id', { SourceColumn: 'price', SourceDataType: 'double' }];
    const load = fromCsv('in/p*.csv').delimiter('|').columns(columns).toTable('Prices');
    expect(await load.mode('merge').upsertKeyColumns('id').run()).toMatchObject({ table: 'Prices', version: 0 });
    expect(await rows('lake/Tables/Prices', 'id, price, _source_file')).toEqual([
      ['1', 2.5, 'p10.csv'],
      ['2', 7, 'p9.csv'],
    ]);
  });

  it('reads every type of file, and overwrites by default', async () => {
    const { rows, path } = enter('', { 'a [1].json': '{"rows":[{"id":1}]}', 'x/y/a.xml': '<a><o id="2"/></a>' });
    await fromJson('./a [1].json').option('JsonPath', '$.rows').toTable('t').run();
    await fromXml(path('**/*.xml')).toTable('t').increment('append').run();
    expect(await rows('Tables/t', 'id')).toEqual([['1'], ['2']]);
    const copy = fromParquet('../Tables/t/*.parquet').lakehouse('other').columns(['id']).toTable('u');
    await copy.run();
    await copy.run();
    expect(await rows('other/Tables/u', 'id')).toEqual([['1'], ['2']]);
  });

  it('warns of dates that became null', async () => {
    enter('', { 'a.csv': 'day\n2/3/2026\n' });
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    const source = fromCsv('a.csv').columns([{ SourceColumn: 'day', SourceDataType: 'date' }]);
    const { nullDates } = await source.toTable('t').run();
    expect(nullDates).toContain('"9/9/9999" in a.csv, line 2');
    expect(warn).toHaveBeenCalledWith(`t: ${nullDates}`);
  });

  it('warns of a field that no record has, and of dropped rows', async () => {
    enter('', { 'a.json': '[{"id":1,"name":"a"},{"name":"b"}]' });
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    const source = fromJson('a.json').columns([{ SourceColumn: 'id', IsPrimaryKey: true }, 'nmae']);
    await source.toTable('t').run();
    expect(warn.mock.calls).toEqual([
      [expect.stringContaining('t: The load dropped 1 bad row, which the table t_bad_rows has')],
      [expect.stringContaining('t: Columns lists "nmae", which no record has had')],
    ]);
  });

  it('returns the value of an option', () => {
    const source = fromCsv('a.csv');
    expect([source.option('delimiter'), source.option('header')]).toEqual([',', true]);
    config.csv.delimiter = ';';
    expect(source.option('Delimiter')).toBe(';');
    source.delimiter('\t');
    expect([source.option('delimiter'), config.csv.delimiter]).toEqual(['\t', ';']);
    expect(source.toTable('t').option('mode')).toBe('overwrite');
  });

  it('reports invalid options and loads', async () => {
    enter('', { 'a.csv': 'id\n1\n' });
    expect(() => fromCsv('a.csv').option('delimeter', ';')).toThrow('The nearest is delimiter.');
    expect(() => fromCsv('a.csv').option('decimal', ';')).toThrow('Decimal: ";" is not a decimal separator');
    expect(() => fromCsv('a.csv').option('columns', [{ SourceColumn: 'id', IsKey: true }])).toThrow('IsKey');
    expect(() => fromCsv('a.csv').columns(['id', { SourceColumn: 'a', SourceDataType: 'blob!' }])).toThrow(
      /^Columns: Columns\[1\]\.SourceDataType: "blob!" is not a type/,
    );
    expect(() => Object.assign(config.log, { logPath: '../log.csv' })).toThrow('".." segment');
    expect(() => fromCsv('a.csv').toTable('t').identityColumnPattern('{table}ID')).toThrow(
      'the only field is {tablename}',
    );
    expect(() => Object.assign(config.csv, { jsonPath: '$' })).toThrow('It belongs to the section json.');
    await expect(fromCsv('b*.csv').toTable('t').run()).rejects.toThrow('No file matches b*.csv');
    await expect(fromCsv('a.csv').toTable('../t').run()).rejects.toThrow('cannot be a folder under Tables/');
    await expect(fromCsv('a.csv').toTable('t').mode('merge').run()).rejects.toThrow('A merge needs a key');
  });
});

describe('global settings', () => {
  it('are saved if set explicitly, and merged when loaded', () => {
    const { read } = enter('');
    config.csv.delimiter = '\t';
    config.csv.header = false;
    config.destinationTable.increment = 'append';
    config.saveToFile('cfg/a.json');
    expect(JSON.parse(read('cfg/a.json'))).toEqual({
      ...Object.fromEntries(SECTION_NAMES.map((section) => [section, {}])),
      csv: { delimiter: '\t', header: false },
      destinationTable: { mode: 'append' },
    });
    resetGlobals();
    Object.assign(config.csv, { delimiter: ';', decimal: ',' });
    config.loadFromFile('cfg/a.json');
    expect({ ...config.csv }).toMatchObject({ delimiter: '\t', header: false, decimal: ',', escape: '"' });
  });

  it("are loaded from bifabrik's files, but not from a file with an error", () => {
    const json = { jsonDateFormat: 'dd/MM/yyyy', jsonCorruptRecordsMode: 'FAILFAST', multiLine: true };
    enter('', {
      'a.json': JSON.stringify({ csv: {}, json, excel: { sheetName: 'a' } }),
      'b.json': '{ "csv": { "delimiter": ";",\n"header": "perhaps" } }',
    });
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    config.loadFromFile('a.json');
    expect({ ...config.json }).toMatchObject(json);
    expect(warn.mock.calls).toEqual([['a.json:1: excel.sheetName is unknown, and is ignored.']]);
    expect(() => config.loadFromFile('b.json')).toThrow('b.json:2: error: Header: "perhaps"');
    expect(config.csv.delimiter).toBe(',');
  });
});
