import { findObject } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import type { Ruling } from '../core/ledger/audits.js';
import { whyOff } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { runPass } from '../runtime/pass.js';
import { EXIT, type CommonOptions } from './output.js';
import { printAction, printOutcomes, startPass } from './pass.js';

export interface RulingOptions extends CommonOptions {
  run?: string[];
}

/** `landfall approve` and `landfall reject`. Both then load and hand off what was waiting. */
export async function rule(
  ruling: Ruling,
  name: string,
  options: RulingOptions,
  stopped: Promise<void>,
): Promise<number> {
  const config = loadConfig(options.config);
  const object = findObject(config, name);
  if (!object.active) throw new UsageError(`${object.id} is not active: ${whyOff(object)}.`);
  const resources = startPass(config, options, stopped);
  const outcomes = await runPass(resources, [object], {
    tasksOnly: true,
    ruling: { ruling, runIds: options.run ?? [] },
    onAction: (action) => printAction(action, options),
  });
  const shown = outcomes.map((outcome) => {
    if (outcome.object !== object) return outcome;
    const endsAnomaly = outcome.actions.some((action) => action.type === 'report' && action.kind === 'anomaly');
    const idle =
      ruling === 'approved' && object.table && !endsAnomaly
        ? ' Nothing was loaded, because the table has a later file in its place.'
        : '';
    const rest =
      outcome.status === 'nothing_new' ? idle : ` ${outcome.status === 'loaded' ? 'Loaded ' : ''}${outcome.why}`;
    const isDone = outcome.status === 'nothing_new' || outcome.status === 'loaded';
    return { ...outcome, status: isDone ? ruling : outcome.status, why: `The delivery is ${ruling}.${rest}` };
  });
  printOutcomes(shown, options, resources.logger);
  // Another delivery that is quarantined is no failure of this command.
  return outcomes.some(({ status }) => status === 'failed') ? EXIT.failed : EXIT.done;
}
