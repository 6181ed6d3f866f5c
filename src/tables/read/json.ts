import type { LoadError } from '../../core/model/loads.js';
import { eitherWording, quoteCell } from '../../core/util/cells.js';
import { quoteValue } from '../../core/util/text.js';
import { isNumeric } from '../spec/columnTypes.js';
import { isNamedAsLines } from '../spec/fileNames.js';
import { parseJsonPath } from '../spec/jsonPath.js';
import { textTypeOf, type TableColumn } from './catalog.js';
import { countLineFeeds, endsWithLineBreak, startOf, textOf } from './fileText.js';
import { JsonError, JsonRecords } from './jsonRecords.js';
import type { JsonScan } from './jsonScan.js';
import { fieldNames, hasOnlyContainers, isPage, listsWithin } from './jsonWrappers.js';
import { fileError, MAX_ROW_BYTES, ROW_TOO_LONG, suggesting, withColumns } from './messages.js';
import { PlainRecords, type Place } from './plainRecords.js';
import type { ReadContext } from './readContext.js';
import { Fields, listsNestedFields, RecordWriter, toJson, type Value } from './records.js';
import { ownName, type NumberedFile } from './rows.js';
import type { RowSink } from './stage.js';

/** The same name as in Spark. */
const CORRUPT_COLUMN = '_corrupt_record';
const SAMPLE_CHARACTERS = 1_000_000;
const SAMPLE_LINES = 10;
const LISTS_NAMED = 3;

/** A shorter file is parsed sooner than a pattern for its records is compiled. */
const LEAST_CHARACTERS_TO_MATCH = 60_000;

/** Where the parser stops to see whether plain records follow: after a line, and before an object in a list. */
const PAUSE = /\n|,(?=[ \t]*\{)/g;
const LINE_END = /\n/g;

/** Parsing can resume after a corrupt record only if each record is on its own line. */
function hasRecordPerLine(start: string): boolean {
  const lines = start.trimStart().split('\n', SAMPLE_LINES);
  return (
    !/^\[|[[{]\s*$/.test(lines[0] ?? '') && lines.some((line) => line.startsWith('{') && line.trimEnd().endsWith('}'))
  );
}

/** A number for a numeric column is not plain if `numberAsText` would change it. */
function plainRule({ settings }: ReadContext, scan: JsonScan, name: string, column: TableColumn | undefined) {
  if (column && !scan.takes(name, column)) return undefined;
  const isNumber = column !== undefined && isNumeric(textTypeOf(column));
  const exception = settings.decimal ? '' : String.raw`-?\d+\.\d{3}0*\b`;
  return { isNumeric: isNumber, exception: isNumber && settings.decimal !== '.' ? exception : undefined };
}

/** Each path is an alternative. */
const withPaths = (error: LoadError, ...paths: string[]) =>
  suggesting(error, ...paths.map((JsonPath) => ({ settings: { JsonPath } })));

/** A key that is no plain word may be data, such as the name of a customer. */
const quoteJsonPath = (path: string) =>
  /'|\d{5}/.test(path) ? eitherWording(quoteValue(path), 'the path that landfall preview gives') : quoteValue(path);

class JsonFile {
  private readonly writer: RecordWriter;
  private readonly sink: RowSink;
  private readonly plain?: PlainRecords;
  private isAtLineStart = true;
  private corrupt = 0;
  /** The number of records that are not in an array. */
  private unlisted = 0;
  private tail = '';
  /** Buffered, because a file's only object may be a wrapper around the records. */
  private first?: { record: Fields; line: number };

  constructor(
    private readonly context: ReadContext,
    private readonly file: NumberedFile,
    /** Set if DuckDB is to parse the plain records. */
    private readonly scan?: JsonScan,
  ) {
    this.sink = scan ?? context.stage;
    this.writer = new RecordWriter(context, file, this.sink);
    this.plain =
      scan && new PlainRecords((name, line) => plainRule(context, scan, name, context.catalog.find(name, file, line)));
  }

  async read(): Promise<void> {
    const { onCorruptJson } = this.context.settings;
    const canRecover =
      onCorruptJson !== 'FAILFAST' && hasRecordPerLine((await startOf(this.text(), SAMPLE_CHARACTERS)).start);
    await (canRecover ? this.readLines() : this.readWhole());
    this.refuseWrapper();
    this.release();
    if (this.corrupt > 0 && this.writer.records === 0)
      throw fileError(this.file, undefined, 'Every record is corrupt.');
    this.writer.finish();
    // A document that is cut off is not valid, but a sequence of records can be.
    if ((this.unlisted > 1 || this.isNamedAsLines) && this.tail.trim())
      Object.assign(this.context.catalog.shapeOf(this.file), {
        endsWithLineBreak: endsWithLineBreak(this.tail),
        hasOddEnd: !this.tail.trimEnd().endsWith('}'),
      });
  }

  private get isNamedAsLines(): boolean {
    return isNamedAsLines(ownName(this.file));
  }

  private async *text(): AsyncIterable<string> {
    this.tail = '';
    for await (const chunk of textOf(this.context, this.file)) {
      this.tail = (this.tail + chunk.slice(-100)).slice(-100);
      yield chunk;
    }
  }

  private parser(record: (value: Value, line: number, isListed: boolean) => void): JsonRecords {
    const { jsonPath = '$' } = this.context.settings;
    const pathMissing = (isInOnePart: boolean) => {
      const [where, hint] = isInOnePart
        ? ['One of the items that * selects has', 'It may be an error in place of a page. Check the file.']
        : ['There is', 'Correct it, or remove it if the records are at the top level.'];
      throw new JsonError(`${where} no array or object at the JsonPath ${jsonPath}. ${hint}`);
    };
    return new JsonRecords(parseJsonPath(jsonPath) ?? [], { record, pathMissing });
  }

  /**
   * Yields the texts to parse, each with at most a line break at its end. In place of plain records, it yields the number of
   * their lines. `placeOf` says where the parser is, if that is before a record.
   */
  private *partsOf(chunk: string, placeOf: (isAtLineStart: boolean) => Place | undefined): Generator<string | number> {
    const { plain, scan, writer } = this;
    for (let start = 0; start < chunk.length;) {
      // Until then, the parser is needed to tell whether the file has pages, or only nulls.
      const place = writer.hasValue && !this.first ? placeOf(this.isAtLineStart) : undefined;
      const { end = start, records = 0, lines = '' } = (place && plain?.match(chunk, start, place)) || {};
      if (plain && scan && records > 0) {
        scan.addLines(lines, records);
        writer.count(records, plain.required);
        if (place === 'line') this.unlisted += records;
        yield place === 'line' ? records : countLineFeeds(chunk.slice(start, end));
      }
      const pause = plain ? PAUSE : LINE_END;
      pause.lastIndex = end;
      start = pause.test(chunk) ? pause.lastIndex : chunk.length;
      this.isAtLineStart = chunk[start - 1] === '\n';
      if (start > end) yield chunk.slice(end, start);
    }
  }

  private placeAt(isAtLineStart: boolean): Place | undefined {
    return isAtLineStart && (this.context.settings.jsonPath ?? '$') === '$' ? 'line' : undefined;
  }

  private async readWhole(): Promise<void> {
    const parser = this.parser((value, line, isListed) => this.take(value, line, isListed));
    const placeOf = (isAtLineStart: boolean) =>
      parser.isBetweenItems ? 'item' : this.placeAt(isAtLineStart && parser.isIdle);
    try {
      for await (const chunk of this.text()) {
        for (const part of this.partsOf(chunk, placeOf)) {
          if (typeof part === 'number') parser.line += part;
          else parser.write(part);
        }
      }
      parser.end();
    } catch (error) {
      throw error instanceof JsonError ? fileError(this.file, parser.line, error.message) : error;
    }
  }

  private async readLines(): Promise<void> {
    let [line, text] = [1, ''];
    for await (const chunk of this.text()) {
      for (const part of this.partsOf(chunk, (isAtLineStart) => this.placeAt(isAtLineStart))) {
        if (typeof part === 'number') {
          line += part;
          continue;
        }
        text += part;
        if (text.length > MAX_ROW_BYTES) throw fileError(this.file, line, ROW_TOO_LONG);
        if (!part.endsWith('\n')) continue;
        this.readLine(text, line++);
        text = '';
      }
    }
    this.readLine(text, line);
  }

  private readLine(text: string, line: number): void {
    const found: [Value, boolean][] = [];
    const parser = this.parser((value, _, isListed) => found.push([value, isListed]));
    try {
      parser.write(text);
      parser.end();
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      this.takeCorrupt(text.trimEnd(), line);
      return;
    }
    for (const [value, isListed] of found) this.take(value, line, isListed);
  }

  private take(value: Value, line: number, isListed: boolean): void {
    if (!(value instanceof Fields)) {
      this.takeCorrupt(toJson(value), line);
      return;
    }
    if (this.first) this.refusePage(this.first.record, this.first.line, '$');
    else if (this.writer.records === 0 && isListed) this.refusePage(value, line, '$[*]');
    this.release();
    if (!isListed) this.unlisted++;
    if (this.writer.records === 0 && !isListed) this.first = { record: value, line };
    else this.write(value, line);
  }

  private write(record: Fields, line: number): void {
    this.plain?.learn(record, line);
    this.writer.write(record, line);
  }

  private release(): void {
    if (this.first) this.write(this.first.record, this.first.line);
    this.first = undefined;
  }

  private takeCorrupt(text: string, line: number): void {
    const { settings, catalog } = this.context;
    if (settings.onCorruptJson === 'FAILFAST') {
      const hint = 'Check JsonPath, or set JsonCorruptRecordsMode.';
      throw fileError(this.file, line, `A record must be an object, and ${quoteCell(text)} is not. ${hint}`);
    }
    this.corrupt++;
    if (settings.onCorruptJson === 'DROPMALFORMED') {
      this.context.stage.addBad(this.file, line, text, { reason: 'the record is corrupt' });
      return;
    }
    this.release();
    const column = catalog.ensure(CORRUPT_COLUMN);
    const row: string[] = [];
    row[column.position] = text;
    this.sink.include(column);
    this.sink.add(this.file, line, row, () => text);
  }

  /** Whether the record itself has the listed columns. */
  private isAsListed(record: Fields): boolean {
    const { catalog } = this.context;
    const own = new Set(catalog.listed.length > 0 ? record.pairs.map(([name]) => catalog.find(name, this.file)) : []);
    return (
      own.size > 0 &&
      catalog.listed.every((column) => own.has(column) || column.sourceNames.some((name) => name.includes('.')))
    );
  }

  private refusePage(record: Fields, line: number, root: string): void {
    if (this.context.settings.jsonPath !== undefined || !isPage(record) || this.isAsListed(record)) return;
    const path = root + (listsWithin(record)[0] ?? '');
    const hint = `Set JsonPath to ${quoteJsonPath(path)} if those are the rows, or to "$" if each object is one row.`;
    throw withPaths(
      fileError(this.file, line, `The file is a series of pages, each with a list in it. ${hint}`),
      path,
      '$',
    );
  }

  private refuseWrapper(): void {
    const { settings } = this.context;
    // A trailing [*] expects an array. An object at that path would be loaded as one row.
    if (this.first && settings.jsonPath?.endsWith('[*]') && hasOnlyContainers(this.first.record))
      throw fileError(
        this.file,
        this.first.line,
        'For the members of an object, end the JsonPath with .* and not [*].',
      );
    if (!this.first || settings.jsonPath !== undefined) return;
    const { record, line } = this.first;
    if (this.isAsListed(record) || (this.isNamedAsLines && !isPage(record))) return;
    const [path, ...others] = listsWithin(record).slice(0, LISTS_NAMED);
    const refuse = (cause: string) =>
      withPaths(
        withColumns(fileError(this.file, line, cause), fieldNames(record)),
        `$${path ?? '.*'}`,
        ...others.map((other) => `$${other}`),
        '$',
      );
    if (path === undefined && hasOnlyContainers(record)) {
      const hint =
        'Set JsonPath to "$.*" if each is a row, or to "$" if the whole object is one row. Columns as lists cannot be read.';
      throw refuse(`The file is one object that contains only objects or lists. ${hint}`);
    }
    if (path === undefined) return;
    const hint = `Set JsonPath to ${quoteJsonPath(`$${path}`)} if those are the rows, or to "$" if the object is one row.`;
    const more =
      others.length > 0 ? ` It also has ${others.map((other) => quoteJsonPath(`$${other}`)).join(' and ')}.` : '';
    throw refuse(`The file is one object with a list in it.${more} ${hint}`);
  }
}

/** A path in a column's name needs the parser. So do several members of one zip file, whose order matters. */
async function suitsDuckDb(context: ReadContext, file: NumberedFile): Promise<boolean> {
  const { catalog, parts } = context;
  const isAlone = [-1, 1].every((step) => parts[file.position + step]?.landed !== parts[file.position]?.landed);
  if (!isAlone || listsNestedFields(catalog)) return false;
  return !(await startOf(textOf(context, file), LEAST_CHARACTERS_TO_MATCH)).isComplete;
}

/** With `scan`, DuckDB parses the plain records. That is fast, but gives no line numbers. */
export async function readJson(context: ReadContext, file: NumberedFile, scan?: JsonScan): Promise<void> {
  const direct = scan && (await suitsDuckDb(context, file)) ? scan : undefined;
  direct?.begin(file);
  await new JsonFile(context, file, direct).read();
  direct?.end();
}
