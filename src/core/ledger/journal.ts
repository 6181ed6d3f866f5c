import { actionsOf, type Action } from '../model/actions.js';
import type { EntryCause } from '../model/request.js';
import type { ObjectSettings } from '../model/settings.js';
import { SupersededError } from '../util/errors.js';
import type { Entry, Fact } from './facts.js';
import { revisionsIn } from './fold.js';
import type { Ledger } from './ledger.js';
import type { ObjectState } from './state.js';

/** One check's or one chore's use of the ledger. It refuses to record a decision that another process has overtaken. */
export class Journal {
  private expectedRevision = 0;
  private deferredFacts: Fact[] = [];

  constructor(
    readonly object: ObjectSettings,
    readonly ledger: Ledger,
    readonly cause: EntryCause,
    readonly now: () => number,
    private readonly onAction: (action: Action) => void,
  ) {}

  get state(): ObjectState {
    return this.ledger.state;
  }

  /** From here on, what the check sees of the source is at least as new as the ledger. */
  pinRevision(): void {
    this.expectedRevision = this.state.revision;
  }

  /** Lets facts ride along with the next write, which saves a request. */
  later(...facts: Fact[]): void {
    this.deferredFacts.push(...facts);
  }

  isWaiting(matches: (fact: Fact) => boolean): boolean {
    return this.deferredFacts.some(matches);
  }

  /** Records what follows from the check's view. An open plan is another process's, and its end will outdate that view. */
  record(facts: readonly Fact[]): Promise<void> | undefined {
    if (facts.length + this.deferredFacts.length === 0) return undefined;
    const isCurrent = ({ revision, plan }: ObjectState) => revision === this.expectedRevision && !plan;
    return this.recordIf((state) => (isCurrent(state) ? facts : undefined)).then((written) => {
      if (!written) throw new SupersededError(`another process is working on ${this.object.id}`);
    });
  }

  /** Records what `draft` makes of the latest state, whoever wrote last. */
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

  /** Emits the actions in what has been recorded. A chore leaves a check's to the check, whose manifest comes first. */
  announce(...ofOthers: Entry[]): void {
    const written = this.ledger.takeWritten(this.cause === 'chore' ? 'chore' : undefined);
    for (const entry of written.concat(ofOthers)) actionsOf(this.object, entry).forEach(this.onAction);
  }
}
