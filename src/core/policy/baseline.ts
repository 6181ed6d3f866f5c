import { DELIVERIES_COMPARED } from '../delivery/delivery.js';
import type { Baseline } from '../ledger/audits.js';
import type { FileProfile, TableProfile } from '../model/profile.js';
import { sum } from '../util/statistics.js';
import { stableHash } from '../util/text.js';

/** A field that first appears in a few records may be a rare one, so it is required only after this many. */
const RECORDS_TO_REQUIRE = 20;

/** Twice as many as a table can have. */
const NAMES_KEPT = 4000;

/** A test for the names, in any letter case. */
export function among(names: readonly string[]): (name: string) => boolean {
  const keys = new Set(names.map((name) => name.toLowerCase()));
  return (name) => keys.has(name.toLowerCase());
}

export const rowsIn = (files: readonly { rows: number }[]): number => sum(files.map(({ rows }) => rows));

export const keptRows = ({ rows, repeatedKeys = 0 }: Pick<FileProfile, 'rows' | 'repeatedKeys'>): number =>
  rows - repeatedKeys;

export const seenColumns = ({ required = [], optional = [], recent = [] }: Baseline): string[] => [
  ...required,
  ...optional,
  ...recent.map(([name]) => name),
];

const hashOfName = (name: string) => stableHash(name.toLowerCase());

/** A test for the column names that accepted deliveries have had. */
export function hadIn(baseline: Baseline): (name: string) => boolean {
  const hashes = new Set([...(baseline.names ?? []), ...seenColumns(baseline).map(hashOfName)]);
  return (name) => hashes.has(hashOfName(name));
}

/** Whether enough of the names are known to show that they are a header, and not a row of cells. */
export function isKnownHeader(names: readonly string[], known: readonly string[]): boolean {
  const shared = names.filter(among(known)).length;
  return shared > 0 && shared >= Math.min(names.length, known.length) / 2;
}

/** An item of an XML envelope as the ledger has it, since its value may be a person's name. */
export const withHashedValue = (item: string): string =>
  item.replace(/=(?!#\d+$)(.*)/s, (_, value: string) => `=#${stableHash(value)}`);

/** Fills in what is not on record, as after an upgrade or the loss of `State`, from the table itself. */
export function withTable(baseline: Baseline, { lastLoad }: TableProfile, files: readonly FileProfile[]): Baseline {
  if (!lastLoad) return baseline;
  const hasRecords = files.some(({ inEveryRecord }) => inEveryRecord);
  return {
    ...baseline,
    rows: baseline.rows.length > 0 ? baseline.rows : [lastLoad.rows],
    required: baseline.required ?? (hasRecords ? lastLoad.fullColumns : lastLoad.filledColumns),
  };
}

function columnsAfter(baseline: Baseline, files: readonly FileProfile[]): Partial<Baseline> {
  const [first = [], ...others] = files.map(({ columns, inEveryRecord }) => inEveryRecord ?? columns);
  const always = others.reduce((names, other) => names.filter(among(other)), first);
  if (!files.some(({ inEveryRecord }) => inEveryRecord)) return { required: always };

  const isAlways = among(always);
  const seen = [...seenColumns(baseline), ...files.flatMap(({ columns }) => columns)];
  const optional = [...new Set([...(baseline.optional ?? []), ...seen.filter((name) => !isAlways(name))])];
  const [isOptional, wasRequired, before] = [
    among(optional),
    among(baseline.required ?? always),
    new Map(baseline.recent),
  ];
  const steady = always
    .filter((name) => !isOptional(name))
    .map((name) => [name, wasRequired(name) ? Infinity : (before.get(name) ?? 0) + rowsIn(files)] as const);
  return {
    optional,
    required: steady.flatMap(([name, records]) => (records >= RECORDS_TO_REQUIRE ? name : [])),
    recent: steady.filter(([, records]) => records < RECORDS_TO_REQUIRE),
  };
}

/** The baseline once a delivery is accepted. `isLate` says that a newer one was accepted before it. */
export function baselineAfter(baseline: Baseline, files: readonly FileProfile[], isLate = false): Baseline {
  // Until some file has had rows, a header alone may be an error message.
  const withColumns = files.filter(({ columns, rows }) => columns.length > 0 && (rows > 0 || baseline.required));
  const endings = files.flatMap(({ endsWithLineBreak }) => endsWithLineBreak ?? []);
  const after = {
    ...baseline,
    ...(withColumns.length > 0 && columnsAfter(baseline, withColumns)),
    ...(endings.length > 0 && { lineBreaks: endings.includes(false) ? 0 : (baseline.lineBreaks ?? 0) + 1 }),
    rows: [...baseline.rows, rowsIn(files)].slice(-DELIVERIES_COMPARED),
  };
  const envelope = files.flatMap((file) => file.envelope ?? []);
  if (envelope.length > 0)
    after.envelope = [...new Set([...envelope, ...(baseline.envelope ?? [])].map(withHashedValue))].slice(0, 50);
  const names = withColumns.flatMap((file) => file.names?.map(hashOfName) ?? []);
  if (names.length > 0) after.names = [...new Set([...names, ...(baseline.names ?? [])])].slice(0, NAMES_KEPT);
  if (isLate && baseline.required) after.required = after.required?.filter(among(baseline.required));
  return after;
}
