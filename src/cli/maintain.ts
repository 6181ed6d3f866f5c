import { findObjects } from '../config/findObject.js';
import { activeObjects, loadConfig } from '../config/load.js';
import { Journal } from '../core/ledger/journal.js';
import { TASK_CAUSE } from '../core/model/request.js';
import { UsageError, describeError } from '../core/util/errors.js';
import { count } from '../core/util/text.js';
import type { Maintenance } from '../effects/tasks/maintain.js';
import { PortFactory } from '../runtime/objectPorts.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

export interface MaintainOptions extends CommonOptions {
  dryRun?: boolean;
}

function describe(
  { compactedFiles, expiredLogFiles, vacuumedFiles, deletedLandedFiles }: Maintenance,
  dryRun = false,
): string {
  const [compacted, deleted] = dryRun ? ['would compact', 'would delete'] : ['compacted', 'deleted'];
  const parts = [
    compactedFiles > 0 && `${compacted} ${count(compactedFiles, 'small file')}`,
    expiredLogFiles > 0 && `${deleted} ${count(expiredLogFiles, 'old log file')}`,
    vacuumedFiles > 0 && `${deleted} ${count(vacuumedFiles, 'replaced data file')}`,
    deletedLandedFiles > 0 && `${deleted} ${count(deletedLandedFiles, 'landed file')}`,
  ];
  return parts.filter(Boolean).join(', ') || 'nothing to do';
}

/** One object's failure does not stop the next. */
export async function maintain(names: string[], options: MaintainOptions, stopped: Promise<void>): Promise<number> {
  const config = loadConfig(options.config);
  const objects = names.length > 0 ? findObjects(config, names) : activeObjects(config);
  const { dryRun } = options;
  const resources = resourcesFor(config, options, stopped);
  const factory = new PortFactory(resources, objects);
  let status: number = EXIT.done;
  for (const object of objects) {
    const names = { connection: object.connection, object: object.name };
    const printDone = (fields: object, text: string) =>
      printResult(options, [{ ...names, ...fields, dryRun }], [`${object.id}  ${text}`]);
    try {
      await factory.guardOf(object).verify();
      const done = await factory
        .maintainTask(object)
        .maintain(new Journal(object, resources.ledgerOf(object), TASK_CAUSE, Date.now), dryRun);
      printDone(done, describe(done, dryRun));
    } catch (error) {
      if (error instanceof UsageError) throw error;
      printDone({ error: describeError(error) }, `failed: ${describeError(error)}`);
      status = EXIT.failed;
    }
  }
  return status;
}
