import type { Offset, ScriptResult } from '../../core/ledger/facts.js';
import type { PulledFile } from '../../core/model/actions.js';
import type { Logger } from '../../core/model/ports.js';

export interface IngestionInput {
  offset: Offset | undefined;
  /** YYYY-MM-DD. */
  runDate: string;
  backfill: boolean;
  outputDir: string;
}

export interface PostInput {
  /** Starts at `Files/`. */
  manifest: string;
  /** An absolute path, or a URL. */
  manifestPath: string;
  bronze: string;
  runId: string;
  runDate: string;
  connection: string;
  object: string;
  files: PulledFile[];
}

export type Step = { kind: 'ingestion'; input: IngestionInput } | { kind: 'post'; input: PostInput };

export type ToChild =
  | { type: 'start'; path: string; params: Record<string, unknown>; step: Step }
  | { type: 'secret'; id: number; value?: string; error?: string };

export type Ending =
  | { type: 'done'; result?: ScriptResult }
  /** `problem` follows the script's name. `loading` says that `run` was never reached. */
  | { type: 'failed'; problem: string; loading?: boolean };

export type FromChild =
  Ending | { type: 'log'; level: keyof Logger; text: string } | { type: 'secret'; id: number; name: string };

/** A pipe on which nothing is sent. It closes when Landfall dies, however it dies. */
export const LIFELINE_FD = 4;

/** Of one line or message, as it is handed over. It leaves room to find a secret that the shown part ends in. */
export const MOST_KEPT_CHARACTERS = 128 * 1024;
