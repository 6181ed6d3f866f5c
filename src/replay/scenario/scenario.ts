import type { Location } from '../../config/diagnostics.js';
import type { Config } from '../../config/load.js';
import type { ObjectSettings } from '../../core/model/settings.js';

export const VERBS = ['Arrives', 'Begins', 'Found', 'Renamed', 'Deleted'] as const;
export type Verb = (typeof VERBS)[number];

/** One thing that happens to a file. */
export interface Step {
  verb: Verb;
  /** When Landfall receives the event. */
  atMs: number;
  /** Relative to the object's folder or, with a leading slash, to the container's root. */
  name: string;
  /** A rename's new name. */
  to?: string;
  modifiedMs: number;
  /** Null if it is unknown. */
  size: number | null;
  /** What the store claims. */
  md5?: string;
  /** The MD5 of the file's actual bytes. */
  bytesMd5?: string;
  etag?: string;
  sequencer?: string;
}

export const EXPECTED_WORDS = ['Type', 'Reason', 'Basis', 'Kind', 'State', 'Severity', 'Cause'] as const;

export interface ExpectedFile {
  Name: string;
  Size?: number;
  AgeHours?: number;
  Destination?: string;
}

/** An action, as far as the scenario describes it. */
export type Expected = Partial<Record<(typeof EXPECTED_WORDS)[number], string>> & {
  atMs?: number;
  LateHours?: number;
  Message?: string;
  Files?: ExpectedFile[];
};

/** What happens to one object. */
export interface Timeline {
  config: Config;
  object: ObjectSettings;
  fromMs?: number;
  untilMs?: number;
  steps: Step[];
}

export interface Scenario extends Timeline {
  name: string;
  at: Location;
  steps: (Step & { line: number })[];
  expected: (Expected & { line: number })[];
}
