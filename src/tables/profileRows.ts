import type { ColumnProfile, ValueProfile } from '../core/model/valueProfile.js';
import { groupBy } from '../core/util/collections.js';
import { typeName, type Field } from './delta/types.js';
import { quoteName, quoteText, type Duck } from './duck.js';
import { ofPosition } from './read/scan.js';
import { matches } from './read/textSql.js';
import { isLikeId, PLACEHOLDER } from './spec/columnNames.js';

// Most figures come from a sample. It is chosen by the rows' content, so that it has every copy of a row or none. What a
// single row can spoil is taken from all rows: the largest number, and repeats in the key.

const SAMPLE_ROWS = 1000;
/** Keeps the ledger's entries and an object's state small. */
const MAX_PROFILED_COLUMNS = 300;
const SHAPES_KEPT = 3;
const TEXT_LENGTH = 60;

/** The new rows of a load, by delivery. */
export interface DeliveredRows {
  relation: string;
  /** SQL for the index of a row's delivery. */
  delivery: string;
  /** The number of rows of each delivery. */
  sizes: readonly number[];
  /** The supplier's columns. */
  fields: readonly Field[];
}

/** SQL that is equal for equal rows, in any order of the columns. */
const contentOf = (fields: readonly Field[]) =>
  `hash(${[...fields.map(({ name }) => quoteName(name)).sort(), 'NULL'].join()})`;

/** By delivery: equal for the same rows in any order. */
export async function rowDigests(
  duck: Duck,
  { relation, delivery, fields }: DeliveredRows,
): Promise<Map<number, string>> {
  const found = await duck.all<{ delivery: number; digest: string }>(
    `SELECT ${delivery} AS delivery, md5(sum(${contentOf(fields)})::VARCHAR)[:16] AS digest FROM ${relation} GROUP BY 1`,
  );
  return new Map(found.map((each) => [each.delivery, each.digest]));
}

const NUMBER = String.raw`[-+−(]?\p{Sc}? ?[-]?(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d{1,3})? ?[\p{Sc}%]?[-)]?`;
/** The blocks of Unicode that have letters. Compiling `\pL` would take half the time of a small profile. */
const LETTERS = String.raw`A-Za-z\x{c0}-\x{d6}\x{d8}-\x{f6}\x{f8}-\x{1fff}\x{2c00}-\x{2dff}\x{3040}-\x{d7ff}\x{20000}-\x{3ffff}`;
const DATE = String.raw`^(\d{4}|\d\d?)([-/. ])(\d\d?|[${LETTERS}]{3,9})[-/. ](\d{4}|\d\d?)(?:$|[T ,])`;
const replacing = (text: string, ...steps: [pattern: string, by: string][]) =>
  steps.reduce((sql, [pattern, by]) => `regexp_replace(${sql}, ${quoteText(pattern)}, ${quoteText(by)}, 'g')`, text);

/** Only its size matters, so a last mark is taken for a decimal sign unless it repeats a mark before three digits. */
const AS_NUMBER = `CASE WHEN ${matches('text', String.raw`-?\d+(\.\d+)?([eE][-+]?\d{1,2})?`)} THEN text::DOUBLE
  WHEN ${matches('text', NUMBER)} AND NOT regexp_matches(text, ${quoteText(DATE)}) THEN
    try_cast(${replacing('text', [String.raw`[^\d.,]`, ''], [String.raw`[.,](\d{3})\b`, '\\1'], [String.raw`[.,](\d{3})\b`, '\\1'], [',', '.'])} AS DOUBLE)
      * if(regexp_matches(text, '[-−(]'), -1, 1) END`;
const AS_SHAPE = `CASE WHEN number IS NOT NULL THEN if(regexp_matches(text, ',\\d\\d?$'), '9,9', '9')
  ELSE left(${replacing('text', [String.raw`(\d)T(\d)`, '\\1 \\2'], [String.raw`(:\d\d)\.\d+`, '\\1'], [String.raw`[${LETTERS}][${LETTERS} .,'’&-]*`, 'a'], [String.raw`\d+`, '9'], ['[^ -~]', '?'])}, 20) END`;
const DATE_FORMAT = `nullif(${replacing('concat_ws(date.mark, date.first, date.second, date.third)', [String.raw`\d{4}`, 'Y'], [String.raw`\d+`, '9'], [String.raw`[${LETTERS}]{3,}`, 'a'], ['Y', '9999'])}, '')`;

function sampleSql({ relation, delivery, sizes, fields }: DeliveredRows, profiled: readonly Field[]): string {
  const every = ofPosition(
    sizes.map((rows) => String(Math.max(Math.ceil(rows / SAMPLE_ROWS), 1))),
    delivery,
  );
  const texts = profiled.map(
    ({ name }) =>
      `left(trim(${quoteName(name)}::VARCHAR), ${TEXT_LENGTH}) || if(strlen(${quoteName(name)}::VARCHAR) > ${TEXT_LENGTH}, ' ' || hash(${quoteName(name)}), '')`,
  );
  const share = (test: string, of = 'true') =>
    `round(coalesce(sum(times) FILTER (${test}), 0) / sum(times) FILTER (${of}), 3)`;
  const [isFilled, isNumber, isSized] = ['text IS NOT NULL', 'number IS NOT NULL', 'number <> 0 AND isfinite(number)'];
  const mean = (value: string) => `sum(times * ${value}) FILTER (${isSized}) / sum(times) FILTER (${isSized})`;
  const over12 = (part: string) => `bool_or(length(date.first) < 4 AND try_cast(date.${part} AS INTEGER) > 12)`;
  const dayIn = (pick: string) =>
    `CASE WHEN ${over12('second')} THEN ${pick}(days[3]) WHEN ${over12('first')} THEN ${pick}(days[2]) ELSE ${pick}(days[1]) END`;
  const day = (...parts: string[]) =>
    `try_cast(concat_ws('-', ${parts.map((part) => `date.${part}`).join()}) AS DATE) - DATE '1970-01-01'`;
  const days = [
    ['first', 'second', 'third'],
    ['third', 'second', 'first'],
    ['third', 'first', 'second'],
  ].map((parts) => `CASE WHEN ${matches(`date.${parts[0] ?? ''}`, '[12]\\d{3}')} THEN ${day(...parts)} END`);
  return `WITH sample AS MATERIALIZED (
      SELECT ${delivery} AS delivery, ${contentOf(fields)} AS content, [${texts.join()}] AS texts FROM ${relation} WHERE content % ${every} = 0
    ), cells AS (
      SELECT delivery, position, CASE WHEN NOT ${matches('cell', `${PLACEHOLDER}|null|`)} THEN cell END AS text, sum(times) AS times FROM (
        SELECT delivery, position, cell, count(*) AS times
        FROM (SELECT delivery, unnest(texts) AS cell, generate_subscripts(texts, 1) - 1 AS position FROM sample) GROUP BY ALL
      ) GROUP BY ALL
    ), parsed AS (
      SELECT *, CASE WHEN text BETWEEN '0' AND ':' THEN regexp_extract(text, ${quoteText(DATE)}, ['first', 'mark', 'second', 'third']) END AS date,
        ${AS_NUMBER} AS number FROM cells
    ), described AS MATERIALIZED (
      SELECT *, ${AS_SHAPE} AS shape, CASE WHEN date.mark <> '' THEN ${DATE_FORMAT} END AS format,
        CASE WHEN date.mark <> '' THEN [${days.join()}] END AS days, log10(nullif(abs(number), 0)) AS size FROM parsed
    ), commonest AS (
      SELECT delivery, position,
        arg_max({ text: shape, times: times }, (times, shape), ${SHAPES_KEPT}) FILTER (shape IS NOT NULL) AS shapes,
        arg_max({ text: format, times: times }, (times, format)) FILTER (format IS NOT NULL) AS format
      FROM (SELECT delivery, position, shape, format, sum(times)::DOUBLE AS times FROM described GROUP BY delivery, position, GROUPING SETS (shape, format))
      GROUP BY ALL
    )
    SELECT * FROM (
      SELECT delivery, position::INTEGER AS position, ${share('text IS NULL')} AS nulls, coalesce(sum(times) FILTER (${isFilled}), 0)::DOUBLE AS "values",
        count(text)::DOUBLE AS "distinct", ${share(isNumber, isFilled)} AS numbers, ${share(String.raw`regexp_matches(text, '^0\d+$')`, isFilled)} AS leadingZeros,
        ${share('number = 0', isNumber)} AS zeros, ${share('number < 0', isNumber)} AS negatives, round(${mean('size')}, 1) AS typical,
        round(sqrt(greatest(${mean('size * size')} - (${mean('size')}) ** 2, 0)), 1) AS spread, round(max(size) FILTER (${isSized}), 1) AS largest,
        CASE WHEN ${over12('second')} THEN 'month first' WHEN ${over12('first')} THEN 'day first' END AS dateOrder,
        (${dayIn('max')})::INTEGER AS newestDay, (newestDay - ${dayIn('min')})::INTEGER AS days
      FROM described GROUP BY delivery, position
    ) JOIN commonest USING (delivery, position)
    JOIN (SELECT delivery, round(1 - count(DISTINCT content) / count(*), 3) AS repeatedRows FROM sample GROUP BY 1) USING (delivery)
    ORDER BY delivery, position`;
}

type Counted = { text: string; times: number };
type Sampled = Omit<ColumnProfile, 'name' | 'type' | 'shapes' | 'dateFormat'> & {
  delivery: number;
  position: number;
  repeatedRows: number;
  shapes: Counted[] | null;
  format: Counted | null;
};

/** By delivery: the repeats in the key, and the magnitude of the largest number in each of the `numeric` columns. */
async function extremesOf(
  duck: Duck,
  { relation, delivery }: DeliveredRows,
  key: Field | undefined,
  numeric: readonly Field[],
) {
  const sizes = numeric.map(({ name, type }) => {
    const number =
      type === 'string' ? `try_cast(replace(${quoteName(name)}, ',', '.') AS DOUBLE)` : `${quoteName(name)}::DOUBLE`;
    return `round(log10(nullif(max(abs(${number})) FILTER (isfinite(${number})), 0)), 1)`;
  });
  const repeats = key ? `count(${quoteName(key.name)}) - count(DISTINCT ${quoteName(key.name)})` : 'NULL';
  const found = await duck.all<{ delivery: number; keyRepeats: number | null; largest: (number | null)[] }>(
    `SELECT ${delivery} AS delivery, (${repeats})::DOUBLE AS keyRepeats, [${sizes.join()}]::DOUBLE[] AS largest FROM ${relation} GROUP BY 1`,
  );
  return new Map(found.map((each) => [each.delivery, each]));
}

/** By delivery. `has` says whether a delivery has a column at all. */
export async function profileRows(
  duck: Duck,
  rows: DeliveredRows,
  has: (delivery: number, column: string) => boolean,
): Promise<Map<number, ValueProfile>> {
  const fields = rows.fields
    .filter(({ type }) => typeof type === 'string' && type !== 'binary')
    .slice(0, MAX_PROFILED_COLUMNS);
  if (fields.length === 0) return new Map();
  const sampled = await duck.all<Sampled>(sampleSql(rows, fields));
  const isSampled = rows.sizes.some((size) => size > SAMPLE_ROWS);
  const numeric = isSampled
    ? fields.filter((_, at) => sampled.some(({ position, numbers = 0 }) => position === at && numbers > 0.5))
    : [];
  const mayBeKey = fields.filter(({ type }) => /^(string|long|integer)$/.test(typeName(type)));
  const key = mayBeKey.find(({ name }) => isLikeId(name)) ?? mayBeKey.find((field) => field === fields[0]);
  const extremes = isSampled ? await extremesOf(duck, rows, key, numeric) : undefined;

  function columnOf({ delivery, position, shapes, format, ...figures }: Sampled): ColumnProfile[] {
    const [field, all] = [fields[position], extremes?.get(delivery)];
    if (!field || !has(delivery, field.name)) return [];
    const shareOf = ({ text, times }: Counted) => [text, Number((times / figures.values).toFixed(3))] as const;
    const ofText = field.type === 'string' && { shapes: shapes?.map(shareOf), dateFormat: format && shareOf(format) };
    const largest = all?.largest[numeric.indexOf(field)] ?? null;
    const profile = {
      name: field.name,
      type: typeName(field.type),
      ...figures,
      ...ofText,
      repeatedRows: null,
      largest: largest === null ? figures.largest : Math.max(largest, figures.largest ?? largest),
      keyRepeats: field === key ? (all?.keyRepeats ?? figures.values - figures.distinct) : null,
    };
    return [
      Object.fromEntries(
        Object.entries(profile).filter(([, value]: [string, unknown]) => value !== null && value !== undefined),
      ) as unknown as ColumnProfile,
    ];
  }
  return new Map(
    Array.from(
      groupBy(sampled, ({ delivery }) => delivery),
      ([delivery, columns]) => [
        delivery,
        {
          rows: rows.sizes[delivery] ?? 0,
          repeatedRows: columns[0]?.repeatedRows ?? 0,
          columns: columns.flatMap(columnOf),
        },
      ],
    ),
  );
}
