import { findObjects } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { UsageError } from '../core/util/errors.js';
import { queueFirstLoads } from '../effects/tasks/firstLoads.js';
import { runPass } from '../runtime/pass.js';
import type { CommonOptions } from './output.js';
import { printAction, printOutcomes, startPass } from './pass.js';

export interface LoadCommandOptions extends CommonOptions {
  skipUnreadable?: boolean;
}

export async function load(names: string[], options: LoadCommandOptions, stopped: Promise<void>): Promise<number> {
  const config = loadConfig(options.config);
  const objects = findObjects(config, names);
  const withoutTable = objects.find(({ table }) => !table);
  if (withoutTable) throw new UsageError(`${withoutTable.id} does not load a table. Set LoadTable: true.`);

  const resources = startPass(config, options, stopped);
  for (const object of objects)
    if (object.active) await queueFirstLoads(object, resources.ledgerOf(object), Date.now());
  const { skipUnreadable } = options;
  const outcomes = await runPass(resources, objects, {
    tasksOnly: true,
    skipUnreadable,
    onAction: (action) => printAction(action, options),
  });
  return printOutcomes(outcomes, options, resources.logger);
}
