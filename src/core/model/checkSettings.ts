export const CHECK_NAMES = [
  'Empty',
  'Columns',
  'Shrink',
  'Truncated',
  'Checksum',
  'RowCount',
  'Duplicate',
  'Dates',
  'Correction',
  'Order',
  'PrimaryKey',
  'Profile',
] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

/** `Checks` also switches off the `anomaly` report, which quarantines nothing. */
export type CheckSwitch = CheckName | 'Anomaly';

/** The settings of the delivery checks. */
export interface CheckSettings {
  off: readonly CheckName[];
  /** `Profile` also quarantines what is merely odd. */
  quarantinesOdd?: boolean;
  allowEmpty: boolean;
  minRows?: number;
  /** Its first group is the row count in a completion marker. */
  markerRowCount?: RegExp;
}
