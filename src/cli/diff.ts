import { findObject } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { describeDiff } from '../insights/describeDiff.js';
import { diffDelivery } from '../runtime/diff.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

export async function diff([name = '']: string[], options: CommonOptions & { run?: string }): Promise<number> {
  const config = loadConfig(options.config);
  const object = findObject(config, name);
  const resources = resourcesFor(config, options);
  resources.keepStateUnchanged();
  const found = await diffDelivery(resources, object, { runId: options.run });
  printResult(
    options,
    [{ connection: object.connection, object: object.name, ...found }],
    describeDiff(object.id, found),
  );
  return EXIT.done;
}
