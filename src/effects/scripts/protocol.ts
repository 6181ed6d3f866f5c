import type { Offset, ScriptResult } from '../../core/ledger/facts.js';
import type { MemberDelivery, PulledFile } from '../../core/model/actions.js';
import type { Logger } from '../../core/model/ports.js';

export interface IngestionInput {
  offset: Offset | undefined;
  /** YYYY-MM-DD. */
  runDate: string;
  backfill: boolean;
  outputDir: string;
}

interface ObjectInput {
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

interface GroupInput extends Pick<ObjectInput, 'bronze' | 'runId' | 'runDate'> {
  group: string;
  manifests: string[];
  manifestPaths: string[];
  members: MemberDelivery[];
}

export type PostInput = ObjectInput | GroupInput;

export type Step = { kind: 'ingestion'; input: IngestionInput } | { kind: 'post'; input: PostInput };

export interface Start {
  type: 'start';
  path: string;
  python: string;
  params: Record<string, unknown>;
  step: Step;
}

export type ToChild = Start | { type: 'secret'; id: number; value?: string; error?: string };

export interface ScriptFailure {
  type: 'failed';
  /** Text that follows the script's name. */
  problem: string;
  /** A code for the kind of fault. `script_invalid` means that `run` cannot be called, as a parser may explain. */
  cause: string;
}

export type ScriptOutcome = { type: 'done'; result?: ScriptResult } | ScriptFailure;

export const failed = (cause: string, problem: string): ScriptFailure => ({ type: 'failed', problem, cause });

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
