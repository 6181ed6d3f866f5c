import { CHECK_NAMES, type CheckName, type CheckSwitch } from '../core/model/checkSettings.js';
import { mapping } from './section.js';
import type { Settings } from './valueTypes.js';
import * as types from './valueTypes.js';

const QUARANTINES: Record<CheckName, string> = {
  Empty: 'a delivery without rows that would remove rows',
  Columns: "a delivery that lacks the table's columns, or a column of the last delivery",
  Shrink:
    'an overwrite that is far smaller than the recent ones, and a correction that is far smaller than its file was',
  Truncated: 'a text file that lacks its usual final line break, and has too few rows or an odd last cell',
  Checksum: 'bytes that disagree with Content-MD5',
  RowCount: "a row count that differs from the marker's",
  Duplicate: 'rows that were loaded under another name',
  Dates: 'a date column that `Dateformat` does not suit',
  Correction: 'a correction that shares no row with the file it replaces',
  Order: 'a file whose name and arrival disagree about which row is newer',
  PrimaryKey: 'a delivery that repeats a value of the `IsPrimaryKey` columns',
  Profile: 'values that are nearly certain to be wrong, and reports odd ones. With `quarantine` it stops those too',
};

const check = (meaning: string) => ({ type: types.flag, otherwise: '`on`', meaning });

const profileSwitch: types.ValueType<boolean | 'quarantine'> = {
  ...types.flag,
  name: 'on, off or quarantine',
  parse: (node, diagnostics) =>
    node.kind === 'text' && /^\s*quarantine\s*$/i.test(node.text) ? 'quarantine' : types.flag.parse(node, diagnostics),
};

const switches = {
  ...Object.fromEntries(CHECK_NAMES.map((name) => [name, check(`Quarantines ${QUARANTINES[name]}.`)])),
  Profile: { ...check(`Quarantines ${QUARANTINES.Profile}.`), type: profileSwitch },
  Anomaly: check(
    'Reports a delivery of an odd size, with odd values, or with the same bytes again. It quarantines nothing.',
  ),
};

export const CHECK_KEYS = {
  Checks: {
    type: mapping(switches, (values): Partial<Record<CheckSwitch, boolean | 'quarantine'>> => values),
    meaning: 'Switches delivery checks off by name, as in `{ Shrink: off }`.',
  },
  MinRows: {
    type: types.number({ min: 0, max: 1e12, integer: true }),
    meaning: 'The `Shrink` check quarantines a delivery with fewer rows, in any mode.',
  },
  MarkerRowCount: {
    type: types.pattern,
    meaning: "Finds the supplier's row count in the `CompletionMarker` file, as its first group: `rows=(\\d+)`.",
  },
} satisfies Settings;
