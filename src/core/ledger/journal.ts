import { actionsOf, type Action } from '../model/actions.js';
import { TASK_CAUSE, type EntryCause } from '../model/request.js';
import type { ObjectOrGroup, ObjectSettings } from '../model/settings.js';
import { SupersededError } from '../util/errors.js';
import type { Entry, Fact } from './facts.js';
import { revisionsIn } from './fold.js';
import type { Ledger } from './ledger.js';
import type { ObjectState } from './state.js';

/** One check's or one task's use of the ledger. It refuses to record a decision that another process has overtaken. */
export class Journal<Owner extends ObjectOrGroup = ObjectSettings> {
  private expectedRevision = 0;
  private deferredFacts: Fact[] = [];
  private unannounced: Entry[] = [];

  constructor(
    readonly object: Owner,
    readonly ledger: Ledger,
    readonly cause: EntryCause,
    readonly now: () => number,
  ) {}

  get state(): ObjectState {
    return this.ledger.state;
  }

  /** Call before reading the source. `record` then fails if another process has changed the ledger since. */
  pinRevision(): void {
    this.expectedRevision = this.state.revision;
  }

  /** Adds facts to the next write, which saves a request. */
  defer(...facts: Fact[]): void {
    this.deferredFacts.push(...facts);
  }

  hasDeferred(matches: (fact: Fact) => boolean): boolean {
    return this.deferredFacts.some(matches);
  }

  /** Records what follows from the check's input. An open plan is another process's, and will invalidate that input. */
  async record(facts: readonly Fact[]): Promise<void> {
    if (facts.length + this.deferredFacts.length === 0) return;
    const isCurrent = ({ revision, plan }: ObjectState) => revision === this.expectedRevision && !plan;
    if (!(await this.recordIf((state) => (isCurrent(state) ? facts : undefined)))) {
      throw new SupersededError(`another process is working on ${this.object.id}`);
    }
  }

  /** Records the facts that `draft` returns for the latest state, whoever wrote last. */
  async recordIf(draft: (state: ObjectState) => readonly Fact[] | undefined): Promise<boolean> {
    let facts: Fact[] = [];
    const written = await this.ledger.append((state) => {
      const drafted = draft(state);
      if (!drafted) return undefined;
      facts = this.deferredFacts.concat(drafted);
      return { atMs: this.now(), cause: this.cause, facts };
    });
    if (written) {
      this.deferredFacts = [];
      this.expectedRevision += revisionsIn(facts, this.cause);
    }
    return written;
  }

  /** Includes an entry that another process wrote in the next `takeActions`. */
  includeActionsOf(entry: Entry): void {
    this.unannounced = [...this.takeEntries(), entry];
  }

  /** The actions in what has been recorded since the last call. */
  takeActions(): Action[] {
    const actions: Action[] = [];
    for (const entry of this.takeEntries()) actions.push(...actionsOf(this.object, entry));
    return actions;
  }

  /** A task leaves a check's entries to that check, which writes its manifest before it emits them. */
  private takeEntries(): Entry[] {
    return this.unannounced
      .splice(0)
      .concat(this.ledger.takeWritten(this.cause === TASK_CAUSE ? TASK_CAUSE : undefined));
  }
}
