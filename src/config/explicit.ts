import { dirname, isAbsolute, posix, relative, sep } from 'node:path';
import { scriptsOf } from '../core/model/settings.js';
import type { ExplainedConfig } from './load.js';
import { MAIN_KEYS } from './mainKeys.js';
import { OBJECT_KEYS, type ObjectLayer } from './objectKeys.js';
import { READ_KEYS } from './readKeys.js';
import { holdsSecret, Section, type ExplicitValue } from './section.js';
import { isEmpty, plainValue, unexpanded, type MapNode, type Node, type TextNode } from './tree.js';
import type { Settings, ValueType } from './valueTypes.js';
import { asWritten, layerIn, pathFrom, pathIn, tryParse, type AnyLayer } from './written.js';

/**
 * The keys in a `Columns` entry that only EasyFabric's loader reads. The user may never have seen a warning about them.
 */
function foreignKeys(keys: Settings, map: MapNode): Record<string, unknown> {
  const section = new Section(keys);
  const foreign = map.fields.filter((field) => section.canonicalKey(field.key) === undefined && !holdsSecret(field));
  return Object.fromEntries(foreign.map(({ key, value }) => [key, plainValue(unexpanded(value))]));
}

/** Converts layers back to plain values, for a file in `directory`. */
class Writer {
  /** The written keys whose values must not be shown. */
  readonly confidential = new Set<string>();

  constructor(private readonly directory: string) {}

  path(absolute: string): string {
    return relative(this.directory, absolute).replaceAll(sep, '/') || '.';
  }

  movedPath(node: TextNode): string {
    if (isAbsolute(node.text)) return node.written ?? node.text;
    return node.written === undefined
      ? this.path(pathFrom(node))
      : posix.join(this.path(dirname(node.at.file)), node.written);
  }

  layer(settings: Settings, layer: AnyLayer, parent = ''): Record<string, unknown> {
    const values: Record<string, unknown> = {};
    for (const [key, { type, ignored, retired }] of Object.entries(settings)) {
      const node = layer[key]?.node;
      if (node && !retired) values[key] = ignored ? plainValue(unexpanded(node)) : this.value(parent + key, type, node);
    }
    return values;
  }

  private value(key: string, type: ValueType<unknown>, node: Node): unknown {
    if (type.confidential && !(node.kind === 'text' && node.written !== undefined)) this.confidential.add(key);
    if (node.kind === 'list') {
      return node.items.filter((item) => !(type.keys && isEmpty(item))).map((item) => this.value(key, type, item));
    }
    if (node.kind === 'map') {
      if (!type.keys) return plainValue(unexpanded(node));
      const known = this.layer(type.keys, layerIn(type.keys, node), `${key}.`);
      return key in READ_KEYS ? { ...known, ...foreignKeys(type.keys, node) } : known;
    }
    if (pathIn(type, node) !== undefined) {
      const text = this.movedPath(node);
      // Without a slash, the path of a program would become a command.
      return pathIn(type, { ...node, text }) === undefined ? `./${text}` : text;
    }
    if (node.written !== undefined) return node.written;
    const value = tryParse(type, node);
    return typeof value === 'boolean' ? value : asWritten(node);
  }
}

/** Merges all explicit settings into one main file that has the same meaning when it is saved in `directory`. */
export function explicitSettings({ config, layers, objects, groups }: ExplainedConfig, directory: string) {
  const writer = new Writer(directory);

  // SourceFolder is a local path only for folder objects. If other objects inherit it too, folder objects get a copy.
  const folderObjects = objects.filter(({ settings }) => settings.type === 'folder');
  const directories = new Map(folderObjects.map(({ draft }) => [draft.own.layer, draft.layer.SourceFolder]));
  const asPath = new Set<ExplicitValue | undefined>(directories.values());
  const asText = new Set<ExplicitValue | undefined>(
    objects.filter(({ settings }) => settings.type !== 'folder').map(({ draft }) => draft.layer.SourceFolder),
  );
  const directoryOf = (layer: ObjectLayer) => {
    const [own, applied] = [layer.SourceFolder, directories.get(layer)];
    if (applied && asText.has(applied)) return applied;
    return !asText.has(own) && (asPath.has(own) || layer.ConnectionType?.value === 'folder') ? own : undefined;
  };
  const entry = (layer: ObjectLayer) => {
    const node = directoryOf(layer)?.node;
    const values = writer.layer(OBJECT_KEYS.settings, layer);
    return node?.kind === 'text' ? { ...values, SourceFolder: writer.movedPath(node) } : values;
  };

  const settings = writer.layer(MAIN_KEYS.settings, layers.main);
  // The default State is next to the main file. Moving it would start an empty ledger and pull everything again.
  if (!layers.main.State && config.state.kind === 'folder' && dirname(config.state.path) !== directory) {
    settings.State = writer.path(config.state.path);
  }
  // The default script folder is also next to the main file.
  const folder = [...objects, ...groups].flatMap(({ settings, draft }) =>
    draft.layer.ScriptFolder ? [] : scriptsOf(settings),
  )[0]?.script.folder;
  const scriptFolder = folder && dirname(folder) !== directory ? { ScriptFolder: writer.path(folder) } : {};
  const parts = {
    Defaults: { ...entry(layers.defaults), ...scriptFolder },
    Connections: [...layers.connections.values()].map(({ layer }) => entry(layer)),
    Objects: layers.objects.map(({ layer }) => entry(layer)),
  };
  for (const [part, value] of Object.entries(parts)) if (Object.keys(value).length > 0) settings[part] = value;
  return { settings, confidential: [...writer.confidential] };
}
