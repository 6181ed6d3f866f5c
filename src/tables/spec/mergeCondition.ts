import { LoadError } from '../../core/model/loads.js';

export type Side = 'source' | 'target';

/** Only `sql` is inserted into a statement unescaped, and it is never the user's own text. */
export type Token = { sql: string } | { text: string } | { side: Side; column: string };

interface MergeKey {
  source: Token[];
  target: Token[];
  /** Whether null matches null. */
  nullSafe: boolean;
}

/** A table row is replaced if every key is equal and every filter is true. */
export interface MergeCondition {
  keys: MergeKey[];
  filters: Token[][];
}

const MAX_LENGTH = 10_000;
const MAX_DEPTH = 32;
const EXAMPLE = 'src.id = tgt.id';
const NULL_SAFE = 'IS NOT DISTINCT FROM';

const SIDES = new Map<string, Side>([
  ...['src', 'source', 's', 'updates', 'new'].map((alias) => [alias, 'source'] as const),
  ...['tgt', 'target', 't', 'existing', 'old'].map((alias) => [alias, 'target'] as const),
]);

/** The functions that behave the same in Spark and DuckDB. */
const FUNCTIONS = 'LOWER UPPER TRIM LTRIM RTRIM COALESCE IFNULL NULLIF ABS YEAR MONTH DAY CAST'.split(' ');
const WORDS = new Set([
  ...'AND OR NOT IS NULL TRUE FALSE IN BETWEEN LIKE AS STRING INT BIGINT DATE TIMESTAMP'.split(' '),
  ...FUNCTIONS,
]);
const OPERATOR_ALIASES: Partial<Record<string, string>> = { '<=>': NULL_SAFE, '==': '=', '!=': '<>' };

const NAME = /[\p{L}_][\p{L}\p{N}_]*/u.source;
const TOKEN = new RegExp(
  [
    `(?<alias>${NAME})\\.(?:(?<column>[\\p{L}\\p{N}_]+)|\`(?<quoted>(?:[^\`]|\`\`)+)\`)`,
    /(?<text>'(?:[^'\\]|\\['"\\])*'|"(?:[^"\\]|\\['"\\])*")/.source,
    /(?<sign>is\s+not\s+distinct\s+from\b|<=>|[<>=!]=|<>|-(?!-)|[+=<>(),]|\d+(?:\.\d+)?)/.source,
    `(?<word>${NAME})|\`(?<bare>(?:[^\`]|\`\`)+)\``,
    /(?<other>--|\/\*|\S)/.source,
  ].join('|'),
  'giu',
);

/** A column that is written without a side is on the `implied` one. */
function tokenOf(groups: Partial<Record<string, string>>, implied?: Side): Token {
  const { alias, column, quoted = '', text, sign, word, bare, other } = groups;
  if (text !== undefined) return { text: text.slice(1, -1).replace(/\\(.)/g, '$1') };
  if (sign !== undefined) return { sql: /^is/i.test(sign) ? NULL_SAFE : (OPERATOR_ALIASES[sign] ?? sign) };
  if (alias !== undefined) {
    const side = SIDES.get(alias.toLowerCase());
    if (side) return { side, column: column ?? quoted.replaceAll('``', '`') };
    throw new LoadError(`"${alias}" is neither side of the merge. Call the new rows src and the table tgt.`);
  }
  if (other === '--' || other === '/*') throw new LoadError('It cannot contain a comment.');
  const known = [...WORDS].find((candidate) => candidate === word?.toUpperCase());
  if (known) return { sql: known };
  const name = word ?? bare?.replaceAll('``', '`');
  if (implied && name !== undefined) return { side: implied, column: name };
  throw new LoadError(
    `"${name ?? other ?? ''}" is not understood here. Write ${implied ? '' : `a column with its side, as in ${EXAMPLE}, and `}a name with ` +
      `spaces in backticks. The functions are ${FUNCTIONS.join(', ').toLowerCase()}.`,
  );
}

const is = (token: Token | undefined, ...words: string[]) => !!token && 'sql' in token && words.includes(token.sql);

/** The positions of the tokens outside all parentheses. This includes a closing parenthesis but not an opening one. */
function outermost(tokens: readonly Token[]): number[] {
  let depth = 0;
  const positions = tokens.flatMap((token, position) => {
    depth += Number(is(token, '(')) - Number(is(token, ')'));
    if (depth < 0) throw new LoadError('It closes a bracket that is not open.');
    if (depth > MAX_DEPTH) throw new LoadError(`Its brackets are nested more than ${MAX_DEPTH} deep.`);
    return depth === 0 ? [position] : [];
  });
  if (depth > 0) throw new LoadError('It leaves a bracket open.');
  return positions;
}

/** Splits at each top-level AND. */
function terms(tokens: Token[]): Token[][] {
  const positions = outermost(tokens);
  if (tokens.length === 0) throw new LoadError(`A comparison is missing. Write it as in ${EXAMPLE}.`);
  if (is(tokens[0], '(') && positions.length === 1) return terms(tokens.slice(1, -1));
  if (positions.some((position) => is(tokens[position], 'OR'))) return [tokens];
  const operators = positions.filter((position) => is(tokens[position], 'AND', 'BETWEEN'));
  const splits = operators.filter(
    (position, n) => is(tokens[position], 'AND') && !is(tokens[operators[n - 1] ?? -1], 'BETWEEN'),
  );
  if (splits.length === 0) return [tokens];
  return [-1, ...splits].flatMap((split, n) => terms(tokens.slice(split + 1, splits[n])));
}

const sidesOf = (tokens: readonly Token[]) =>
  [...new Set(tokens.flatMap((token) => ('side' in token ? [token.side] : [])))].sort().join();

function keyOf(term: Token[]): MergeKey | undefined {
  if (sidesOf(term) === 'source,target' && term.some((token) => is(token, 'OR'))) {
    throw new LoadError('With OR between src and tgt, a row has no single key. To let null match null, write <=>.');
  }
  const [position, another] = outermost(term).filter((at) => is(term[at], '=', NULL_SAFE, 'NOT'));
  if (position === undefined || another !== undefined || is(term[position], 'NOT')) return undefined;
  const halves = [term.slice(0, position), term.slice(position + 1)];
  const [source, target] = ['source', 'target'].map((side) => halves.find((half) => sidesOf(half) === side));
  return source && target && { source, target, nullSafe: is(term[position], NULL_SAFE) };
}

/** Spark cuts the fraction off in a cast to a whole number, where DuckDB would round it. */
function withTruncation(tokens: readonly Token[]): Token[] {
  const result: Token[] = [];
  const opened: number[] = [];
  for (const [position, token] of tokens.entries()) {
    const start = opened.at(-1);
    if (start !== undefined && is(token, 'AS') && is(tokens[position + 1], 'INT', 'BIGINT')) {
      result.splice(start, 0, ...['TRUNC', '(', 'CAST', '('].map((sql) => ({ sql })));
      result.push(...['AS', 'DECIMAL(38, 18)', ')', ')'].map((sql) => ({ sql })));
    }
    result.push(token);
    if (is(token, '(')) opened.push(result.length);
    else if (is(token, ')')) opened.pop();
  }
  return result;
}

/** The condition is in Spark SQL. It cannot refer to a table, a file or an unlisted function. */
function tokensOf(text: string, implied?: Side): Token[] {
  if (text.length > MAX_LENGTH) throw new LoadError(`It can have at most ${MAX_LENGTH} characters.`);
  return withTruncation([...text.matchAll(TOKEN)].map(({ groups = {} }) => tokenOf(groups, implied)));
}

export const columnsIn = (tokens: readonly Token[]): string[] =>
  tokens.flatMap((token) => ('side' in token ? token.column : []));

export function parseMergeCondition(text: string): MergeCondition {
  const condition: MergeCondition = { keys: [], filters: [] };
  for (const term of terms(tokensOf(text))) {
    const key = keyOf(term);
    if (key) condition.keys.push(key);
    else condition.filters.push(term);
  }
  if (condition.keys.length > 0) return condition;
  throw new LoadError(`It must set a column of the new rows equal to a column of the table, as in ${EXAMPLE}.`);
}

/** A condition on a new row alone, as in `DeleteWhen`. */
export function parseRowCondition(text: string): Token[] {
  const tokens = tokensOf(text, 'source');
  outermost(tokens);
  const called = tokens.find((token, position) => 'side' in token && is(tokens[position + 1], '('));
  if (called)
    throw new LoadError(
      `${columnsIn([called]).join()} is not one of the functions ${FUNCTIONS.join(', ').toLowerCase()}.`,
    );
  if (sidesOf(tokens) === 'source') return tokens;
  throw new LoadError("It must test the columns of a new row, and only those, as in op = 'D'.");
}

/** The column of the new rows by which the condition tells a newer row from an older one, as in `src.seq > tgt.seq`. */
export function orderingColumnIn({ filters }: MergeCondition): string | undefined {
  const ordering = filters.find(
    (term) => sidesOf(term) === 'source,target' && term.some((token) => is(token, '<', '<=', '>', '>=')),
  );
  return columnsIn(ordering?.filter((token) => 'side' in token && token.side === 'source') ?? [])[0];
}

export function conditionProblem(text: string, parse: (text: string) => unknown): string | undefined {
  try {
    parse(text);
    return undefined;
  } catch (error) {
    if (error instanceof LoadError) return error.message;
    throw error;
  }
}
