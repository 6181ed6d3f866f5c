import type { ColumnType, ReadSettings } from '../core/model/tableSettings.js';
import { quoteName, quoteText, type Duck } from '../tables/duck.js';
import { convert, currencyIn, type TextFormat } from '../tables/read/convert.js';
import { FILE_POSITION, type Column } from '../tables/read/rows.js';
import { textCell } from '../tables/read/scan.js';
import { matches, trimmed } from '../tables/read/textSql.js';
import { isLikeId, PLACEHOLDER } from '../tables/spec/columnNames.js';

const MAX_KEY_CANDIDATES = 5;
const FEW_ROWS = 3;

/** What all the values of a text column are like, apart from empty cells and `placeholders`. */
export interface ColumnValues {
  filled: number;
  placeholders: string[];
  /** The longest and the shortest of those that have a digit. */
  examples: string[];
  hasLeadingZero: boolean;
  hasPlus: boolean;
  hasMark: boolean;
  hasExponent: boolean;
  isBoolean: boolean;
  currency: string | null;
}

/** How the values fare in one type and format. */
export interface Fit {
  fits: number;
  /** Numbers: the most digits before and after the decimal sign, and whether all are written with as many after it. */
  whole: number;
  places: number;
  writtenPlaces: number | null;
  /** Dates. */
  firstYear: number;
  lastYear: number;
  hasTime: boolean;
  hasZone: boolean;
  /** Equal for two formats that give the same values. */
  digest: string;
}

/** How many keys, or else whole rows, the last two files have. */
export interface Overlap {
  key?: string;
  /** A likely key that is not used, because it numbers the rows of each file. */
  rowNumber?: string;
  earlier: number;
  later: number;
  shared: number;
}

/** Questions about the rows of the samples. A type fits if the loader's own conversion says so. */
export class SampleRows {
  constructor(
    private readonly duck: Duck,
    private readonly relation: string,
    readonly columns: readonly Column[],
    private readonly settings: ReadSettings,
  ) {}

  async valuesOf({ name }: Column): Promise<ColumnValues> {
    const isValue = `NOT ${matches('text', PLACEHOLDER)}`;
    const any = (pattern: string) =>
      `coalesce(bool_or(regexp_matches(text, ${quoteText(pattern)})) FILTER (${isValue}), false)`;
    const example = (pick: string) => `${pick}(text, (length(text), text)) FILTER (regexp_matches(text, '\\d'))`;
    const [found] = await this.duck.all<ColumnValues>(
      `SELECT coalesce(sum(times) FILTER (${isValue}), 0)::DOUBLE AS filled,
         coalesce(list(text ORDER BY text) FILTER (NOT ${isValue}), []) AS placeholders,
         list_distinct([${example('arg_max')}, ${example('arg_min')}]) AS examples,
         ${any(String.raw`^[-+(]?0\d`)} AS hasLeadingZero, ${any(String.raw`^\+\d[\d ]{6,}$`)} AS hasPlus,
         ${any('[.,]')} AS hasMark, ${any(String.raw`\d[eE][-+]?\d`)} AS hasExponent,
         coalesce(bool_and(${matches('text', '(?i)true|false|yes|no|y|n')}) FILTER (${isValue}), false)
           AND ${any('(?i)^(true|false|y)')} AS isBoolean,
         mode(${currencyIn('text')}) AS currency
       FROM ${this.distinct(name)}`,
    );
    return found as ColumnValues;
  }

  async fitOf({ name }: Column, type: ColumnType, format: Partial<TextFormat>): Promise<Fit> {
    const { value } = convert(textCell('text'), type, { ...this.settings, deliveredMs: Date.now(), ...format });
    const written = String.raw`length(regexp_extract(text, '[${format.decimal ?? '.'}](\d+)\D*$', 1))`;
    const facts =
      type === 'timestamp'
        ? String.raw`min(year(value))::INTEGER AS firstYear, max(year(value))::INTEGER AS lastYear,
           bool_or(contains(text, ':') OR hour(value) + minute(value) + second(value) > 0) AS hasTime,
           bool_and(regexp_matches(text, '(?:Z|[A-Z]{2}T|UTC|:\d\d(\.\d+)? ?[-+]\d\d(:?\d\d)?)$|^\d{9,13}$|Date')) AS hasZone`
        : String.raw`max(length(regexp_extract(value::VARCHAR, '\d+')))::INTEGER AS whole,
           max(length(rtrim(regexp_extract(value::VARCHAR, '\.(\d+)', 1), '0')))::INTEGER AS places,
           CASE WHEN min(${written}) = max(${written}) THEN max(${written})::INTEGER END AS writtenPlaces`;
    const [found] = await this.duck.all<Fit>(
      `SELECT coalesce(sum(times), 0)::DOUBLE AS fits, bit_xor(hash(text, value))::VARCHAR AS digest, ${facts}
       FROM (SELECT text, times, ${value} AS value FROM ${this.distinct(name)} WHERE NOT ${matches('text', PLACEHOLDER)})
       WHERE value IS NOT NULL`,
    );
    return found as Fit;
  }

  /** The first of these with a name like an id, or else the first column, that is full and has no repeat within a file. */
  async likelyKey(names: readonly string[]): Promise<string | undefined> {
    const likeIds = names.filter(isLikeId);
    for (const name of new Set([
      ...likeIds.slice(0, MAX_KEY_CANDIDATES),
      ...names.filter((each) => each === this.columns[0]?.name),
    ])) {
      const [found] = await this.duck.all<{ isKey: boolean }>(
        `SELECT bool_and(rows = keys) AND max(rows) > 1 AS isKey FROM (
           SELECT count(*) AS rows, count(DISTINCT ${quoteName(name)}) AS keys FROM ${this.relation} GROUP BY ${FILE_POSITION})`,
      );
      if (found?.isKey) return name;
    }
    return undefined;
  }

  async overlapOf([earlier, later]: readonly number[], likelyKey: string | undefined): Promise<Overlap> {
    const key = likelyKey !== undefined && (await this.numbersRows(likelyKey)) ? undefined : likelyKey;
    const content = `hash(${(key === undefined ? this.columns.map(({ name }) => name) : [key]).map(quoteName).join()})`;
    const isIn = (position = 0) => `bool_or(${FILE_POSITION} = ${position})`;
    const [found] = await this.duck.all<Overlap>(
      `SELECT count_if(a)::DOUBLE AS earlier, count_if(b)::DOUBLE AS later, count_if(a AND b)::DOUBLE AS shared
       FROM (SELECT ${isIn(earlier)} AS a, ${isIn(later)} AS b FROM ${this.relation} GROUP BY ${content})`,
    );
    return { ...(found as Overlap), key, rowNumber: key === undefined ? likelyKey : undefined };
  }

  /** Numbers that start again in each file say nothing about which rows are the same. */
  private async numbersRows(name: string): Promise<boolean> {
    const number = `try_cast(${quoteName(name)} AS BIGINT)`;
    const [found] = await this.duck.all<{ counts: boolean | null }>(
      `SELECT bool_and(counts) AS counts FROM (
         SELECT min(${number}) <= 1 AND max(${number}) <= count(*) AND count(*) > ${FEW_ROWS} AS counts FROM ${this.relation} GROUP BY ${FILE_POSITION})`,
    );
    return found?.counts === true;
  }

  /** Without what every type reads as null. */
  private distinct(name: string): string {
    const { isEmpty } = convert(textCell('text'), 'long', { ...this.settings, deliveredMs: 0 });
    return `(SELECT ${trimmed('text')} AS text, times FROM (
      SELECT ${quoteName(name)} AS text, count(*) AS times FROM ${this.relation} GROUP BY 1) WHERE NOT ${isEmpty})`;
  }
}
