import * as rx from 'rxjs';
import { failureFacts } from '../core/freshness/reports.js';
import { Journal } from '../core/ledger/journal.js';
import type { Ledger } from '../core/ledger/ledger.js';
import { LoadError } from '../core/model/loads.js';
import { listingCheck, type Trigger } from '../core/model/request.js';
import type { CheckResult } from '../core/model/result.js';
import type { ObjectSettings } from '../core/model/settings.js';
import type { Chore, ChoreProgress, Chores } from '../core/model/tasks.js';
import { choreDelayMs, DEDUPED_TO_REPORT, TAKEN_DELAY_MS } from '../core/policy/tasks.js';
import { describeError, LandfallError } from '../core/util/errors.js';
import { persevere } from '../operators/generic/repeatWithBackoff.js';
import type { CheckSurroundings } from './check.js';

export type ChoreSurroundings = Pick<CheckSurroundings, 'now' | 'isStopping' | 'onAction' | 'logger'>;

export interface ChoreLane {
  object: ObjectSettings;
  ledger: Ledger;
  chores?: Chores;
}

interface ChoreOutcome {
  progress?: ChoreProgress;
  failure?: string;
  /** When to make the next attempt, where it needs no check to prompt it. */
  againMs?: number;
}

/** Makes the attempts at one chore, and keeps its report true. */
export class Attempts {
  private readonly journal: Journal;
  private setbacks = 0;
  private logged?: string;

  constructor(
    private readonly chore: Chore,
    { object, ledger }: ChoreLane,
    private readonly around: ChoreSurroundings,
  ) {
    this.journal = new Journal(object, ledger, 'chore', around.now, around.onAction);
  }

  /** Never rejects. */
  readonly next = async (): Promise<ChoreOutcome> => {
    if (this.around.isStopping()) return {};
    const outcome = await this.succeed().catch((error: unknown) => this.fail(error));
    this.journal.announce();
    return outcome;
  };

  private async succeed(): Promise<ChoreOutcome> {
    const progress = await this.chore.attempt(this.journal);
    if (progress === 'deduped' && this.setbacks + 1 >= DEDUPED_TO_REPORT) {
      throw new LandfallError('Fabric keeps declining to start the notebook, since it is running already (Deduped).');
    }
    if (progress === 'deduped') return { progress, againMs: choreDelayMs(this.chore, ++this.setbacks) };
    if (progress === 'taken') return { progress, againMs: TAKEN_DELAY_MS };
    if (progress !== 'waiting') await this.report(undefined);
    this.setbacks = 0;
    this.logged = undefined;
    return { progress, againMs: progress === 'advanced' ? 0 : undefined };
  }

  private async fail(error: unknown): Promise<ChoreOutcome> {
    const { logger, isStopping } = this.around;
    const failure = describeError(error);
    if (isStopping()) return { failure: 'interrupted' };
    const fields = { object: this.journal.object.id, attempt: ++this.setbacks };
    if (failure !== this.logged) logger.warn(fields, failure);
    this.logged = failure;
    const isSaid = await this.report(failure).then(
      () => true,
      (cause: unknown) => {
        logger.error(fields, describeError(cause));
        return false;
      },
    );
    return {
      failure,
      againMs: error instanceof LoadError && isSaid ? undefined : choreDelayMs(this.chore, this.setbacks),
    };
  }

  private async report(message: string | undefined): Promise<void> {
    const { journal } = this;
    const { object } = journal;
    const kind = this.chore.failure;
    await journal.recordIf((state) => failureFacts({ object, state, nowMs: journal.now() }, kind, message));
  }
}

function choresOf(
  lane: ChoreLane,
  around: ChoreSurroundings,
  scheduler: rx.SchedulerLike,
): rx.OperatorFunction<unknown, Trigger> {
  const { preStep, load, handOff, archive } = lane.chores ?? {};
  const tend = (chore: Chore | undefined, prompts: rx.Observable<unknown>) =>
    chore ? prompts.pipe(persevere(new Attempts(chore, lane, around).next, scheduler)) : rx.EMPTY;
  return rx.connect((checks) =>
    rx.merge(
      tend(preStep, checks).pipe(
        rx.filter(({ progress }) => progress === 'clear'),
        rx.map(() => listingCheck(lane.object, 'pre_step')),
      ),
      tend(load, checks).pipe(
        rx.mergeWith(checks),
        (prompts) => (handOff ? tend(handOff, prompts) : prompts),
        rx.ignoreElements(),
      ),
      tend(archive, checks).pipe(rx.ignoreElements()),
    ),
  );
}

/** After each check, takes up what the ledger says is left. Emits the check that a pre step calls for. */
export const chores = (
  lanes: ReadonlyMap<ObjectSettings, ChoreLane>,
  around: ChoreSurroundings,
  schedulerOf: (object: ObjectSettings) => rx.SchedulerLike,
): rx.OperatorFunction<CheckResult, Trigger> =>
  rx.pipe(
    rx.map(({ object }) => lanes.get(object)),
    rx.filter((lane) => lane !== undefined),
    rx.groupBy((lane) => lane),
    rx.mergeMap((checks) => checks.pipe(choresOf(checks.key, around, schedulerOf(checks.key.object)))),
  );
