import { findObjects } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import type { Action } from '../core/model/actions.js';
import { UsageError } from '../core/util/errors.js';
import { listSome, printable } from '../core/util/text.js';
import { runPass } from '../runtime/pass.js';
import { backfillDates } from './backfill.js';
import { EXIT, type CommonOptions } from './output.js';
import { printAction, printOutcomes } from './pass.js';
import { Progress } from './progress.js';
import { resourcesFor } from './resources.js';

export interface PullOptions extends CommonOptions {
  dryRun?: boolean;
  force?: boolean;
  skipStaleCheck?: boolean;
  backfill?: string;
  refetch?: true | string[];
  newBronze?: boolean;
}

export async function pull(names: string[], options: PullOptions, stopped: Promise<void>): Promise<number> {
  const { dryRun, force, skipStaleCheck } = options;
  const config = loadConfig(options.config);
  const named = findObjects(config, names);
  const objects = named.length > 0 ? named : config.objects;
  const dates = options.backfill === undefined ? [undefined] : backfillDates(options.backfill, named);
  const refetch = options.refetch === true ? [] : options.refetch;
  if (refetch && (named.length === 0 || named.some(({ mode }) => mode !== 'incremental')))
    throw new UsageError(
      '--refetch needs the name of an incremental object before it. To pull a snapshot again, use --force.',
    );
  const resources = resourcesFor(config, options, stopped);
  const { logger } = resources;

  for (const backfill of dates) {
    const progress = new Progress(objects.filter((object) => object.active).length);
    const onAction = (action: Action) => {
      progress.clear();
      printAction(action, options);
    };
    const flags = { force, skipStaleCheck, backfill, refetch };
    const pass = { dryRun, flags, isNewBronze: options.newBronze, onAction, ...progress.listeners };
    const outcomes = await runPass(resources, objects, pass).finally(() => progress.end());
    const pulled = outcomes.flatMap(({ actions }) =>
      actions.flatMap((action) => (action.type === 'pull' ? action.files : [])),
    );
    const missing = refetch?.filter((name) => !pulled.some((file) => file.name === name)) ?? [];
    if (missing.length > 0)
      logger.error({}, `Not fetched: ${listSome(missing, printable)}. Check that the source still has such a file.`);
    if (printOutcomes(outcomes, options, logger) === EXIT.done && missing.length === 0) continue;
    if (backfill !== dates.at(-1)) {
      logger.error({}, `The backfill has stopped. To resume: --backfill ${backfill ?? ''}..${dates.at(-1) ?? ''}`);
    }
    return EXIT.failed;
  }
  return EXIT.done;
}
