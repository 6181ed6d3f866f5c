import { randomUUID } from 'node:crypto';
import { findObject } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { decidingRun, findDelivery } from '../core/delivery/delivery.js';
import type { Ruling } from '../core/ledger/audits.js';
import { MAX_NOTE_LENGTH } from '../core/ledger/facts.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { ObjectState } from '../core/ledger/state.js';
import { namesOf } from '../core/model/files.js';
import { whyOff, type ObjectSettings } from '../core/model/settings.js';
import { auditsWith } from '../core/policy/quarantine.js';
import { approvableReport, listCommand, type RulingRequest } from '../core/policy/rulings.js';
import { UsageError } from '../core/util/errors.js';
import { describeDelivery } from '../insights/describeDelivery.js';
import type { Outcome } from '../insights/outcome.js';
import { runPass } from '../runtime/pass.js';
import { recordRuling } from '../runtime/recordRuling.js';
import { readHistory } from '../storage/pastEntries.js';
import { EXIT, type CommonOptions } from './output.js';
import { printAction, printOutcomes } from './pass.js';
import { resourcesFor } from './resources.js';

export interface RulingOptions extends CommonOptions {
  run?: string[];
  delivery?: string[];
  note?: string;
}

/** What the command is about: a ruling, or else a hold or `only` some of its files. */
type Target = RulingRequest | { ruling?: undefined; only?: string[] };

async function namedTarget(
  object: ObjectSettings,
  ledger: PersistentLedger,
  ruling: Ruling,
  id: string,
): Promise<Target> {
  const { deliveries: log } = await readHistory(ledger);
  const delivery = findDelivery(log, id);
  if (!delivery) throw new UsageError(`${object.id} has no delivery ${id}. To list them: ${listCommand(object)}`);
  const names = delivery.fileCount > 1 ? undefined : namesOf(delivery.files);
  if (delivery.state === 'held' && ruling === 'approved') return { only: names };
  const isAnomaly = ruling === 'approved' && ledger.state.reports.get('anomaly')?.delivery === delivery.id;
  if (isAnomaly) return { ruling, runIds: [], report: 'anomaly' };
  const run = decidingRun(delivery);
  if (!run)
    throw new UsageError(
      `The delivery ${id} has not been pulled, so it cannot be ${ruling}. ${describeDelivery(object, log, delivery)}`,
    );
  return { ruling, runIds: [run.id], names };
}

/** With no name given, it is the one thing that is waiting for a decision. */
function waitingTarget(object: ObjectSettings, state: ObjectState, ruling: Ruling): Target {
  const isQuarantined = auditsWith(state.audits, 'quarantined').length > 0;
  const report = ruling === 'approved' && !isQuarantined ? approvableReport(object, state) : undefined;
  if (ruling === 'rejected' || state.held.size === 0) return { ruling, runIds: [], report };
  if (!isQuarantined && report !== 'anomaly') return {};
  throw new UsageError(
    `${object.id} has a delivery that is held, and another that is ${isQuarantined ? 'quarantined' : 'odd'}. Name one with ` +
      `--delivery, as in --delivery ${state.deliveries.heldIds.at(-1) ?? ''} for a held one. To list them: ${listCommand(object)}`,
  );
}

function describeResult(target: Target, effects: readonly string[], outcome: Outcome): Outcome {
  const { object, status, why } = outcome;
  const { ruling } = target;
  if (!ruling) return outcome;
  const isIdle = status === 'nothing_new';
  const isUnloaded = isIdle && object.table && effects.length === 0 && !target.report;
  const sentences = [
    target.report === 'table_changed' ? 'The change to the table is approved.' : `The delivery is ${ruling}.`,
    ...effects,
    isUnloaded &&
      `The table ${object.table?.name ?? ''} stays as it is${ruling === 'approved' ? ', because a later delivery has taken its place' : ''}.`,
    !isIdle && `${status === 'loaded' ? (effects.length > 0 ? 'Wrote ' : 'Loaded ') : ''}${why}`,
  ];
  return {
    ...outcome,
    status: isIdle || status === 'loaded' ? ruling : status,
    why: sentences.filter(Boolean).join(' '),
  };
}

/** `landfall approve` and `landfall reject`. Both then load and hand off what was waiting. */
export async function rule(
  ruling: Ruling,
  name: string,
  options: RulingOptions,
  stopped: Promise<void>,
): Promise<number> {
  const { run: runIds, delivery: [delivery, another] = [], note } = options;
  if (another !== undefined) throw new UsageError('Give --delivery once, and run the command again for the next.');
  if (runIds && delivery !== undefined) throw new UsageError('Give either --run or --delivery.');
  if (note !== undefined && note.length > MAX_NOTE_LENGTH)
    throw new UsageError(`--note can have at most ${MAX_NOTE_LENGTH} characters.`);
  const config = loadConfig(options.config);
  const object = findObject(config, name);
  if (!object.active) throw new UsageError(`${object.id} is not active: ${whyOff(object)}.`);
  const resources = resourcesFor(config, options, stopped);
  const ledger = resources.ledgerOf(object);
  await ledger.catchUp();
  const target: Target = runIds
    ? { ruling, runIds }
    : delivery === undefined
      ? waitingTarget(object, ledger.state, ruling)
      : await namedTarget(object, ledger, ruling, delivery);

  let effects: string[] = [];
  const outcomes = await runPass(resources, [object], {
    release: target.ruling ? undefined : target,
    async prepare(journal, keeper) {
      if (target.ruling) effects = await recordRuling(resources, journal, keeper, { ...target, note });
      // The note of a ruling on a run is in its verdict.
      const operation = target.ruling ? target.report && 'approve' : 'release';
      const names = target.ruling ? undefined : target.only;
      if (operation)
        await journal.recordIf(() => [
          { type: 'operation', id: randomUUID(), operation, names, note, isCommand: true },
        ]);
    },
    onAction: (action) => printAction(action, options),
  });
  const shown = outcomes.map((each) => (each.object === object ? describeResult(target, effects, each) : each));
  printOutcomes(shown, options, resources.logger);
  // Another delivery that is quarantined or held is no failure of this command.
  const isAboutAll = !target.ruling && (object.mode === 'snapshot' || !target.only);
  return outcomes.some(({ status, ok }) => status === 'failed' || (isAboutAll && !ok)) ? EXIT.failed : EXIT.done;
}
