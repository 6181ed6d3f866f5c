import { findObject } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import type { ObjectPreview } from '../core/model/preview.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { roleOf } from '../core/policy/select.js';
import { UsageError } from '../core/util/errors.js';
import { baseName } from '../core/util/paths.js';
import { describePreview } from '../insights/describePreview.js';
import { previewDelivery, previewLocalFile } from '../runtime/preview.js';
import type { Resources } from '../runtime/resources.js';
import { localSample } from '../samples/localSample.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

async function ofFile(resources: Resources, object: ObjectSettings, given: string): Promise<ObjectPreview> {
  const sample = localSample(given, object);
  const name = object.subfolders ? sample.name : baseName(sample.name);
  const found = await previewLocalFile(resources, object, sample.path, name);
  if (roleOf(object, name) === 'data') return found;
  return { ...found, notes: [...found.notes, `A file with the name ${name} would not be pulled for this object.`] };
}

export async function preview(
  [name = '', ...files]: string[],
  options: CommonOptions & { run?: string },
): Promise<number> {
  if (files.length > 0 && options.run !== undefined) throw new UsageError('Give either a file or --run.');
  const config = loadConfig(options.config, { bronzeOptional: files.length > 0 });
  const object = findObject(config, name);
  if (!object.table) throw new UsageError(`${object.id} does not load a table. Set LoadTable: true.`);
  const resources = resourcesFor(config, options);
  resources.keepStateUnchanged();
  const previews: ObjectPreview[] = [];
  for (const file of files) previews.push(await ofFile(resources, object, file));
  if (files.length === 0) previews.push(await previewDelivery(resources, object, options.run));
  printResult(
    options,
    previews.map((each) => ({ connection: object.connection, object: object.name, ...each })),
    previews.flatMap((each, at) => [...(at > 0 ? [''] : []), ...describePreview(object.id, each)]),
  );
  return previews.every(({ wouldLoad }) => wouldLoad) ? EXIT.done : EXIT.failed;
}
