import type { Failure } from '../core/ledger/facts.js';
import { Journal } from '../core/ledger/journal.js';
import type { Action } from '../core/model/actions.js';
import { TASK_CAUSE } from '../core/model/request.js';
import type { GroupSettings } from '../core/model/settings.js';
import { outageFacts } from '../core/policy/reports/bronzeOutage.js';
import { causeOf, describeError } from '../core/util/errors.js';
import { describeBronzeOutage } from '../doctor/hints.js';
import { collect } from '../storage/bytes.js';
import type { Resources } from './resources.js';

/**
 * Keeps the one report of a bronze that is out of reach. No status code is known to mean that, so a probe decides: if a
 * small file cannot be written and read either, the fault is not that of the object that met it. It never rejects.
 */
export class BronzeWatch {
  /** Set while this process finds bronze unreachable. */
  failure?: Failure;
  private recoveredMs = -Infinity;
  private probing?: Promise<void>;
  private readonly journal: Journal<GroupSettings>;

  constructor(
    private readonly resources: Resources,
    private readonly onAction: (action: Action) => void,
    private readonly onRecovery?: () => void,
  ) {
    const { bronzeSubject } = resources;
    this.journal = new Journal(bronzeSubject, resources.ledgerOf(bronzeSubject), TASK_CAUSE, Date.now);
  }

  /** Whether an outage explains the failure of work that began at this time. */
  readonly wasDownSince = async (startedMs: number): Promise<boolean> => {
    const wasDown = () => this.failure !== undefined || this.recoveredMs >= startedMs;
    await (wasDown() ? this.probing : this.probe());
    return wasDown();
  };

  /** Ends the report if bronze answers again, whichever process raised it. */
  async recheck(): Promise<void> {
    const { ledger } = this.journal;
    // The objects' own checks say so if State is down.
    await ledger.catchUp().catch(() => undefined);
    if (this.failure || ledger.state.reports.size + ledger.state.muted.size > 0) await this.probe();
  }

  private probe(): Promise<void> {
    return (this.probing ??= this.tryBronze()
      .then((failure) => this.record(failure))
      .catch((error: unknown) => this.resources.logger.error({}, describeError(error)))
      .finally(() => (this.probing = undefined)));
  }

  private async tryBronze(): Promise<Failure | undefined> {
    const { config, writer, interruption } = this.resources;
    // A folder has neither a capacity nor roles.
    if (config.bronze?.kind !== 'blob') return undefined;
    const [{ bronze }, { signal }] = [this.resources, interruption];
    const path = `Files/_landfall/probe-${writer}`;
    try {
      await bronze.put(path, Buffer.from(writer), signal);
      await collect(bronze.read(path, { signal })).finally(() => bronze.delete(path).catch(() => undefined));
      return undefined;
    } catch (error) {
      return { message: describeBronzeOutage(config.bronze, describeError(error)), cause: causeOf(error), files: [] };
    }
  }

  private async record(failure: Failure | undefined): Promise<void> {
    const { journal } = this;
    if (this.resources.interruption.signal.aborted) return;
    if (this.failure && !failure) {
      this.recoveredMs = journal.now();
      this.onRecovery?.();
    }
    this.failure = failure;
    await journal.ledger.catchUp();
    await journal.recordIf((state) => outageFacts({ object: journal.object, state, nowMs: journal.now() }, failure));
    journal.takeActions().forEach(this.onAction);
  }
}
