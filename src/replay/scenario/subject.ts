import { ConfigError, type Diagnostics, type Location } from '../../config/diagnostics.js';
import { findObject } from '../../config/findObject.js';
import { explainProjects, loadConfig, type Config } from '../../config/load.js';
import type { Layer } from '../../config/section.js';
import type { Field, MapNode } from '../../config/tree.js';
import { getOrMake } from '../../core/util/collections.js';
import { UsageError } from '../../core/util/errors.js';
import type { SCENARIO_KEYS } from './keys.js';
import type { Timeline } from './scenario.js';

const OFFLINE = { bronzeOptional: true };

/** The default connection for inline `Settings`. */
const EXAMPLE_CONNECTION = {
  ConnectionName: 'Example',
  ConnectionType: 'azblob',
  KeyvaultSecretConnectionstring: 'example',
  Container: 'example',
};

function inlineConfig({ at, fields }: MapNode, diagnostics: Diagnostics): Config {
  const map = (mapFields: Field[]): MapNode => ({ kind: 'map', at, fields: mapFields });
  const fixed = (values: Record<string, string>) =>
    map(Object.entries(values).map(([key, text]) => ({ key, at, value: { kind: 'text', at, text, quoted: true } })));
  const isMain = ({ key }: Field) => key.toLowerCase() === 'tickseconds';
  const project = {
    main: map(fields.filter(isMain)),
    defaults: fixed({ Connection: EXAMPLE_CONNECTION.ConnectionName }),
    connections: [fixed(EXAMPLE_CONNECTION)],
    objects: [map(fields.filter((field) => !isMain(field)))],
  };
  return explainProjects([project], [{ file: at.file }], diagnostics, OFFLINE).config;
}

/** Finds what each scenario tests. A configuration is read once, however many scenarios use it. */
export class Subjects {
  private readonly loaded = new Map<string, Config>();

  /** `commandLine` has the files given with `-c`, which override a scenario's own. */
  constructor(private readonly commandLine: readonly string[] | undefined) {}

  /** Returns undefined after it has reported an error. */
  of(
    layer: Layer<typeof SCENARIO_KEYS>,
    at: Location,
    diagnostics: Diagnostics,
  ): Pick<Timeline, 'config' | 'object'> | undefined {
    try {
      const config = this.configOf(layer, diagnostics);
      if (!config) return undefined;
      const name = layer.Object?.value;
      if (name !== undefined) return { config, object: findObject(config, name) };
      const [object, another] = config.objects;
      if (object && !another) return { config, object };
      diagnostics.error(at, 'Object', 'It is missing. Name the object under test.');
    } catch (error) {
      if (error instanceof ConfigError) {
        for (const found of error.diagnostics) diagnostics.add(found.level, found, found.key, found.message);
      } else if (error instanceof UsageError) diagnostics.error(layer.Object?.at ?? at, 'Object', error.message);
      else throw error;
    }
    return undefined;
  }

  private configOf({ Config, Settings }: Layer<typeof SCENARIO_KEYS>, diagnostics: Diagnostics): Config | undefined {
    if (Settings) {
      if (Config)
        diagnostics.error(Settings.at, 'Settings', 'It cannot be used together with Config. Keep one of the two.');
      else if (Settings.node.kind === 'map') return inlineConfig(Settings.node, diagnostics);
      else diagnostics.error(Settings.at, 'Settings', "This takes a mapping of an object's settings.");
      return undefined;
    }
    if (Config && !Config.value) return undefined;
    const files = this.commandLine ?? Config?.value ?? [];
    return getOrMake(this.loaded, files.join('\0'), () => loadConfig(files, OFFLINE));
  }
}
