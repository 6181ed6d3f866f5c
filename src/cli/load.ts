import { findObjects } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { Journal } from '../core/ledger/journal.js';
import { findingsIn, type RebuildChanges } from '../core/model/loads.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { lossesIn } from '../core/policy/rebuildChanges.js';
import { UsageError } from '../core/util/errors.js';
import { count } from '../core/util/text.js';
import { SECOND_MS } from '../core/util/time.js';
import type { RebuildOptions } from '../effects/tasks/tableRewriter.js';
import { PortFactory } from '../runtime/objectPorts.js';
import { runPass } from '../runtime/pass.js';
import type { Resources } from '../runtime/resources.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { printAction, printOutcomes } from './pass.js';
import { resourcesFor } from './resources.js';

export interface LoadCommandOptions extends CommonOptions {
  skipUnreadable?: boolean;
  rebuild?: boolean;
  dryRun?: boolean;
  force?: boolean;
}

const PROGRESS_MS = 2 * SECOND_MS;

/** It logs the first step and then one every few seconds, so that it also suits a job's log. */
function rebuildOptions({ logger }: Resources, { skipUnreadable, dryRun, force }: LoadCommandOptions): RebuildOptions {
  let loggedMs = 0;
  const onProgress = (done: number, total: number) => {
    if (Date.now() - loggedMs < PROGRESS_MS && done < total) return;
    loggedMs = Date.now();
    logger.info({}, `Rebuilding: ${done} of ${total} deliveries are read.`);
  };
  return { isAsked: true, skipUnreadable, dryRun, force, onProgress };
}

async function dryRebuild(resources: Resources, object: ObjectSettings, options: LoadCommandOptions): Promise<void> {
  const factory = new PortFactory(resources, [object]);
  await factory.guardOf(object).verify();
  const keeper = factory.keeperOf(object);
  const journal = new Journal(object, resources.ledgerOf(object), 'manual', Date.now);
  let planned: { description: string; changes: RebuildChanges } | undefined;
  const loaded = await keeper.rebuild(journal, {
    ...rebuildOptions(resources, options),
    onPlanned: (description, changes) => (planned = { description, changes }),
  });
  if (!loaded || !planned) return;
  const needsForce = lossesIn(planned.changes).length > 0;
  const outcome = `${object.id}  would rebuild  Tables/${loaded.table} with ${count(loaded.rows, 'row')}.`;
  const json = {
    connection: object.connection,
    object: object.name,
    ...loaded,
    version: undefined,
    dryRun: true,
    changes: planned.changes,
    needsForce,
  };
  printResult(
    options,
    [json],
    [
      ...[outcome, ...findingsIn({ ...loaded, schemaChanged: undefined }), planned.description].join(' ').split('\n'),
      ...(needsForce ? ['This needs --force.'] : []),
    ],
  );
}

export async function load(names: string[], options: LoadCommandOptions, stopped: Promise<void>): Promise<number> {
  const config = loadConfig(options.config);
  const objects = findObjects(config, names);
  const withoutTable = objects.find(({ table }) => !table);
  if (withoutTable) throw new UsageError(`${withoutTable.id} does not load a table. Set LoadTable: true.`);
  const { skipUnreadable, rebuild, dryRun } = options;
  if (dryRun && !rebuild)
    throw new UsageError('--dry-run needs --rebuild. To see what is waiting, run: landfall deliveries OBJECT');
  if (options.force && !rebuild) throw new UsageError('--force needs --rebuild.');

  const resources = resourcesFor(config, options, stopped);
  if (dryRun) {
    resources.keepStateUnchanged();
    for (const object of objects) await dryRebuild(resources, object, options);
    return EXIT.done;
  }
  const onPlanned = (description: string) =>
    options.json ? resources.logger.info({}, description) : printResult(options, [], description.split('\n'));
  const outcomes = await runPass(resources, objects, {
    takesBacklog: true,
    skipUnreadable,
    prepare: rebuild
      ? (journal, keeper) => keeper.rebuild(journal, { ...rebuildOptions(resources, options), onPlanned })
      : undefined,
    onAction: (action) => printAction(action, options),
  });
  return printOutcomes(outcomes, options, resources.logger);
}
