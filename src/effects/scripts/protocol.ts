import type { Offset, ScriptResult } from '../../core/ledger/facts.js';
import type { Logger } from '../../core/model/ports.js';

export interface IngestionInput {
  offset: Offset | undefined;
  /** YYYY-MM-DD. */
  runDate: string;
  backfill: boolean;
  outputDir: string;
}

/** Only an ingestion has a result. */
export type Step = { kind: 'ingestion'; input: IngestionInput } | { kind: 'post' | 'convert'; input: object };

export interface Start {
  type: 'start';
  path: string;
  python: string;
  params: Record<string, unknown>;
  step: Step;
}

export type ToChild = Start | { type: 'secret'; id: number; value?: string; error?: string };

/**
 * `cause` is a code for the kind of fault. `script_invalid` means that `run` cannot be called, as a parser may explain.
 * `problem` is text that follows the script's name.
 */
export const failed = (cause: string, problem: string) => ({ type: 'failed', problem, cause }) as const;

export type ScriptOutcome = { type: 'done'; result?: ScriptResult } | ReturnType<typeof failed>;

export interface Exit {
  status: number | null;
  signal: NodeJS.Signals | null;
}

export type FromChild =
  | ScriptOutcome
  /** The interpreter has ended without an outcome. */
  | ({ type: 'exited' } & Exit)
  | { type: 'log'; level: keyof Logger; text: string }
  | { type: 'secret'; id: number; name: string };

/** A pipe that carries no data. It closes when Landfall exits, even after a crash. */
export const LIFELINE_FD = 4;

/** How long a script may go on writing after `run` has returned. */
export const FINISH_TIMEOUT_MS = 30_000;

/** Limit for one line or message. Longer than what is shown, so that a secret that spans the cut is still masked. */
export const MAX_MESSAGE_CHARACTERS = 128 * 1024;
