import { dirname, join, resolve } from 'node:path';
import type { LogLevel } from '../core/model/ports.js';
import type { GroupSettings, HubSettings, ObjectSettings, Place, QueueSettings } from '../core/model/settings.js';
import type { HeartbeatSettings, SinkSettings } from '../core/model/sinkSettings.js';
import { UsageError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { resolveSinks } from './alertKeys.js';
import { ConfigError, Diagnostics, type Diagnostic } from './diagnostics.js';
import type { HttpSettings, WebhookSettings } from './httpKeys.js';
import { layersOf, type Layers } from './layers.js';
import { MAIN_KEYS } from './mainKeys.js';
import type { ResolvedObject } from './objectDraft.js';
import { readProjects, type MainFile, type ProjectFiles } from './project.js';
import { resolveGroups } from './resolveGroups.js';
import { resolveObject } from './resolveObject.js';
import { requireHostKey } from './servers.js';
import { skipOwnFolders } from './subfolders.js';
import { validateConfig } from './validateConfig.js';

export const DEFAULT_FILE = 'landfall.yaml';

export interface Config {
  /** The main files, as absolute paths. */
  files: string[];
  vaultUrl?: string;
  /** Missing only where it was loaded with `bronzeOptional`, or no object is active. */
  bronze?: Place;
  state: Place;
  hub?: HubSettings;
  queue?: QueueSettings;
  webhook?: WebhookSettings;
  http?: HttpSettings;
  sinks: SinkSettings[];
  heartbeat?: HeartbeatSettings;
  tickMs: number;
  logLevel: LogLevel;
  maxConcurrentNotebooks: number;
  eventLogDays: number;
  /** Every object, also those that are switched off. */
  objects: ObjectSettings[];
  groups: GroupSettings[];
  /** Warnings, advice and notes. */
  diagnostics: Diagnostic[];
}

export interface LoadOptions {
  /** For uses that land nothing, such as a replay. */
  bronzeOptional?: boolean;
  /** For a use that needs nothing of the file. */
  mayBeEmpty?: boolean;
  /** For `doctor`, which prints the key that a server offers. No server is trusted without it. */
  hostKeyOptional?: boolean;
}

/** The configuration, together with where each value came from. */
export interface ExplainedConfig {
  config: Config;
  layers: Layers;
  objects: ResolvedObject[];
  groups: ResolvedObject<GroupSettings>[];
}

/** The path of a main file, or its content as a plain object. In a list, later entries override earlier ones. */
export type ConfigInput = string | object | readonly (string | object)[];

type MainFiles = [MainFile, ...MainFile[]];

function mainFiles(given: ConfigInput): MainFiles {
  const inputs: unknown[] = [given].flat();
  const [first = { file: resolve(DEFAULT_FILE) }, ...others] = inputs.map((input, index) => {
    if (typeof input === 'string') return { file: resolve(input) };
    if (typeof input !== 'object' || input === null) throw new UsageError('A configuration is a path or an object.');
    return { file: resolve(inputs.length > 1 ? `<object ${index + 1}>` : '<object>'), object: input };
  });
  return [first, ...others];
}

export const mainPaths = (given: readonly string[] = []): string[] => mainFiles(given).map(({ file }) => file);

export function explainConfig(given: ConfigInput = [], options: LoadOptions = {}): ExplainedConfig {
  const files = mainFiles(given);
  const diagnostics = new Diagnostics();
  const projects = readProjects(files, diagnostics);
  if (projects.length < files.length) throw new ConfigError(diagnostics.all());
  return explainProjects(projects, files, diagnostics, options);
}

export function explainProjects(
  projects: readonly ProjectFiles[],
  files: MainFiles,
  diagnostics: Diagnostics,
  options: LoadOptions,
): ExplainedConfig {
  const [{ file: first, object: firstObject }] = files;
  const layers = layersOf(projects, diagnostics);
  const main = MAIN_KEYS.values(layers.main, diagnostics);
  const tickMs = Math.round(main.TickSeconds * SECOND_MS);
  const project = { layers, tickMs, folder: dirname(first), bronze: main.Bronze, memoryMB: main.LoadMemoryMB };
  const objects = layers.objects.flatMap((object) => resolveObject(object, project, diagnostics) ?? []);
  const settings = objects.map((object) => object.settings);
  skipOwnFolders(settings, main.Bronze, main.State);
  validateConfig(layers, objects, diagnostics);
  if (!options.hostKeyOptional) for (const { draft } of objects) requireHostKey(draft);

  const top = { file: first, line: 1, path: firstObject && '' };
  if (!layers.main.Bronze && !options.bronzeOptional && objects.some(({ settings }) => settings.active)) {
    diagnostics.error(top, 'Bronze', 'It is missing. Name a folder, or the abfss:// address of a lakehouse.');
  }
  if (main.State?.kind === 'blob' && main.State.oneLake) {
    const message =
      'OneLake does not promise the conditional writes that the ledger needs. Use a blob container or a folder.';
    diagnostics.error(layers.main.State?.at ?? top, 'State', message);
  }
  if (main.Events?.webhook && !layers.main.Http) {
    const message = 'A Webhook needs the server. Add Http: { Host: 0.0.0.0, Port: 8080 }.';
    diagnostics.error(layers.main.Events?.at ?? top, 'Events', message);
  }
  if (
    !options.mayBeEmpty &&
    layers.objects.length + layers.connections.size === 0 &&
    projects.every(({ main, defaults }) => main.fields.length === 0 && !defaults)
  ) {
    diagnostics.error(top, undefined, 'The file is empty. It needs at least Bronze, a connection and an object.');
  } else if (layers.objects.length === 0) {
    diagnostics.add('advice', top, 'Objects', 'There is no object. Add one here, or as a file in Objects/.');
  }
  const groups = resolveGroups(main.Groups ?? [], settings, project, diagnostics);
  const groupSettings = groups.map((group) => group.settings);
  const sinks = resolveSinks(main.Alerts ?? [], [...settings, ...groupSettings], diagnostics);
  diagnostics.throwIfErrors();

  const config: Config = {
    files: files.filter(({ object }) => !object).map(({ file }) => file),
    vaultUrl: main.Keyvault,
    bronze: main.Bronze,
    state: main.State ?? { kind: 'folder', path: join(dirname(first), '.landfall') },
    hub: main.Events?.hub,
    queue: main.Events?.queue,
    webhook: main.Events?.webhook,
    http: main.Http,
    sinks,
    heartbeat: main.Heartbeat,
    maxConcurrentNotebooks: main.MaxConcurrentNotebooks,
    tickMs,
    logLevel: main.LogLevel === 'warning' ? 'warn' : main.LogLevel,
    eventLogDays: main.EventLogDays,
    objects: settings,
    groups: groupSettings,
    diagnostics: diagnostics.all(),
  };
  return { config, layers, objects, groups };
}

/** Reads `landfall.yaml` by default. Throws a `ConfigError` that lists every error. */
export const loadConfig = (input?: ConfigInput, options?: LoadOptions): Config => explainConfig(input, options).config;

export const activeObjects = (config: Config): ObjectSettings[] => config.objects.filter((object) => object.active);

export const activeGroups = (config: Config): GroupSettings[] => config.groups.filter((group) => group.active);

/** For the library's entry points, where JavaScript can pass the input of `loadConfig` by mistake. */
export function requireLoaded(config: Config): Config {
  if (Array.isArray((config as Partial<Config> | undefined)?.diagnostics)) return config;
  throw new UsageError('This takes the result of loadConfig(), and not a path or the settings themselves.');
}

export function requireBronze({ bronze }: Config): Place {
  if (!bronze) throw new UsageError('The configuration names no Bronze.');
  return bronze;
}
