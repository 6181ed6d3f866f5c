import { innerName } from '../tables/spec/fileNames.js';
import { describeLocation, type Diagnostics, type Location } from './diagnostics.js';
import { MAIN_KEYS, type MainLayer } from './mainKeys.js';
import { OBJECT_KEYS, type ObjectLayer } from './objectKeys.js';
import { mergeMappings, type ProjectFiles } from './project.js';

export interface Declared {
  at: Location;
  layer: ObjectLayer;
}

/** The explicit settings of all files, merged. */
export interface Layers {
  main: MainLayer;
  defaults: ObjectLayer;
  /** Keyed by lower-case name. */
  connections: Map<string, Declared>;
  objects: Declared[];
}

const DATA_FILE = /(\.(csv|tsv|psv|txt|dat|json|jsonl|ndjson|xml|parquet|avro|orc|xlsx?|xlsm|zip|gz))+$/i;

/** Ledgers are kept under this name, so a new extension here would cut an object off from its own. */
export const objectNameFor = (fileName: string): string => fileName.replace(DATA_FILE, '');

/** Also without the extensions of PGP. */
export const withoutExtensions = (fileName: string): string => objectNameFor(innerName(fileName));

export const objectNameOf = (layer: ObjectLayer): string | undefined =>
  layer.DataPlatformObjectName
    ? layer.DataPlatformObjectName.value
    : layer.SourceTable?.value && objectNameFor(layer.SourceTable.value);

const misplacedInMain = (key: string) =>
  OBJECT_KEYS.canonicalKey(key) && 'It belongs under Defaults, or in a connection or an object.';

const misplacedInObject = (key: string) => MAIN_KEYS.canonicalKey(key) && 'It belongs at the top of the main file.';

/**
 * A later main file overrides an entry with the same identity. Within one main file and its folders, that is an error.
 */
function mergeInto(
  merged: Map<string, Declared>,
  entries: Declared[],
  identify: (layer: ObjectLayer) => string | undefined,
  onDuplicate: (entry: Declared, duplicate: Declared) => void,
): void {
  const own = new Map<string, Declared>();
  for (const entry of entries) {
    // Keep an entry that has no identity, so that its missing keys are reported.
    const identity = identify(entry.layer)?.toLowerCase() ?? `/${merged.size}`;
    const duplicate = own.get(identity);
    if (duplicate) {
      onDuplicate(entry, duplicate);
      continue;
    }
    const earlier = merged.get(identity);
    own.set(identity, entry);
    merged.set(identity, earlier ? { at: earlier.at, layer: { ...earlier.layer, ...entry.layer } } : entry);
  }
}

export function layersOf(projects: readonly ProjectFiles[], diagnostics: Diagnostics): Layers {
  const read = (map: ProjectFiles['main']) => ({
    at: map.at,
    layer: OBJECT_KEYS.read(map, diagnostics, misplacedInObject),
  });
  const defaults: ObjectLayer = {};
  for (const project of projects) Object.assign(defaults, project.defaults && read(project.defaults).layer);

  const connections = new Map<string, Declared>();
  const objects = new Map<string, Declared>();
  const identifyObject = (layer: ObjectLayer) => {
    const [connection, name] = [(layer.Connection ?? defaults.Connection)?.value, objectNameOf(layer)];
    return connection === undefined || name === undefined ? undefined : `${connection}/${name}`;
  };
  for (const project of projects) {
    mergeInto(
      connections,
      project.connections.map(read),
      (layer) => layer.ConnectionName?.value,
      ({ at }, duplicate) =>
        diagnostics.error(
          at,
          'ConnectionName',
          `The connection at ${describeLocation(duplicate.at)} has this name. Rename one.`,
        ),
    );
    mergeInto(objects, project.objects.map(read), identifyObject, ({ at, layer }, duplicate) => {
      const conflict = `The object at ${describeLocation(duplicate.at)} is also ${identifyObject(layer) ?? ''}, with the same destination.`;
      diagnostics.error(at, 'DataPlatformObjectName', `${conflict} Change the DataPlatformObjectName of one of them.`);
    });
  }
  const main = projects.map((project) => project.main).reduce(mergeMappings);
  return {
    main: MAIN_KEYS.read(main, diagnostics, misplacedInMain),
    defaults,
    connections,
    objects: [...objects.values()],
  };
}
