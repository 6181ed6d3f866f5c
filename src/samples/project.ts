import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { parse } from 'yaml';
import { objectNameFor } from '../config/layers.js';
import { explainConfig, loadConfig, mainPaths, type Config } from '../config/load.js';
import { nameProblem } from '../config/objectKeys.js';
import { foldersBeside } from '../config/project.js';
import { describeKnown } from '../config/valueTypes.js';
import { LoadError } from '../core/model/loads.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { listSome } from '../core/util/text.js';
import { previewLocalFile } from '../runtime/preview.js';
import { readToolsOf } from '../runtime/readTools.js';
import type { Resources } from '../runtime/resources.js';
import { loadOptionsOf } from '../tables/loader.js';
import type { LocalSample } from './localSample.js';
import { joined, yamlOf, type Proposal } from './proposal.js';
import type { Naming } from './proposeNames.js';
import { proposeObject } from './proposeObject.js';

/** A file for `Objects/` that is known to load the samples. */
export interface NewObject {
  object: ObjectSettings;
  path: string;
  yaml: string;
}

/** A sample may lack a column that another has, as an older delivery may. */
async function verify(
  resources: Resources,
  object: ObjectSettings,
  samples: readonly LocalSample[],
  columns: readonly Proposal[],
): Promise<void> {
  const known = columns.map(({ settings }) => String(settings.SourceColumn));
  for (const { path, name } of samples) {
    const { wouldLoad, problems } = await previewLocalFile(
      resources,
      object,
      path,
      name,
      samples.length > 1 ? known : [],
    );
    if (!wouldLoad) throw new LoadError(problems.join(' '));
  }
}

/** The configuration to which an object of one connection is added. */
export class Project {
  private readonly files: string[];
  private readonly resources: Resources;
  private readonly connection: string;

  constructor(given: string[] | undefined, connection: string, resourcesFor: (config: Config) => Resources) {
    this.files = mainPaths(given);
    const { config, layers } = explainConfig(this.files, { bronzeOptional: true });
    const known = [...layers.connections.values()].flatMap(({ layer }) => layer.ConnectionName?.value ?? []);
    const name = known.find((each) => each.toLowerCase() === connection.toLowerCase());
    if (name === undefined)
      throw new UsageError(
        `No connection is named "${connection}". ${known.length > 0 ? describeKnown(connection, known) : 'Add it under Connections.'}`,
      );
    if (config.diagnostics.some(({ key }) => key === 'ReadFolders'))
      throw new UsageError('With ReadFolders: false, a file in Objects/ would not be read. Remove that setting.');
    [this.resources, this.connection] = [resourcesFor(config), name];
  }

  /** Where the connection's files are. */
  get source(): ObjectSettings {
    return this.resolve({ SourceTable: `${randomUUID()}.csv` });
  }

  async propose(samples: readonly LocalSample[], naming: Naming, name: string, more = {}): Promise<NewObject> {
    const path = this.pathFor(name);
    const own = naming.settings.SourceFilter
      ? { SourceTable: name }
      : { DataPlatformObjectName: name === objectNameFor(String(naming.settings.SourceTable)) ? undefined : name };
    const start = joined({ settings: { Connection: this.connection }, comments: {} }, naming, {
      settings: { ...own, ...more },
      comments: {},
    });
    const resolve = (settings: Proposal['settings']) => {
      const object = this.resolve({ ...settings, LoadTable: true });
      return loadOptionsOf(object, readToolsOf(this.resources, object)).table.read;
    };
    const proposal = await proposeObject(samples, { ...start, varies: naming.varies }, resolve);
    const yaml = yamlOf(
      proposal,
      `Proposed from ${listSome(samples, (sample) => sample.name)}. Each comment marks a choice to check.`,
    );
    const object = this.resolve(parse(yaml) as object);
    await verify(this.resources, object, samples, proposal.columns);
    return { object, path, yaml };
  }

  /** The object as the configuration would have it, with what it inherits. */
  private resolve(settings: object): ObjectSettings {
    const Objects = [{ Connection: this.connection, ...settings }];
    const { objects } = loadConfig([...this.files, { Objects }], { bronzeOptional: true });
    return objects.at(-1) as ObjectSettings;
  }

  private pathFor(name: string): string {
    const problem = nameProblem(name);
    if (problem) throw new UsageError(`"${name}" cannot be the object's name: ${problem}. Give another with --name.`);
    const main = this.files[0] ?? '';
    const path = join(
      foldersBeside(main, ['Objects'])[0] ?? join(dirname(main), 'Objects'),
      `${name.replace(/^\./, '_')}.yaml`,
    );
    const id = `${this.connection}/${name}`;
    const isTaken = this.resources.config.objects.some((object) => object.id.toLowerCase() === id.toLowerCase());
    if (isTaken || existsSync(path))
      throw new UsageError(
        `${isTaken ? `The object ${id}` : relative('', path)} exists already, so nothing was written. Give another name with --name.`,
      );
    return path;
  }
}
