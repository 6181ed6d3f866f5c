import { readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeError } from '../core/util/errors.js';
import { compareText } from '../core/util/text.js';
import type { Diagnostics } from './diagnostics.js';
import { withEnvironment } from './environment.js';
import { objectTree } from './objectTree.js';
import { readTree } from './readTree.js';
import { Section } from './section.js';
import { fieldOf, isEmpty, type Field, type MapNode, type Node } from './tree.js';
import { flag } from './valueTypes.js';

/** With `object`, the file does not exist. Its name identifies the object, and its folder anchors relative paths. */
export interface MainFile {
  file: string;
  object?: object;
}

/** One main file and the folders beside it, parsed but not yet read as settings. */
export interface ProjectFiles {
  main: MapNode;
  defaults?: MapNode;
  connections: MapNode[];
  objects: MapNode[];
}

export const PARTS = ['Defaults', 'Connections', 'Objects'];

/** Keys that apply only to the main file that sets them, and are not merged. */
export const FILE_KEYS = new Section({
  ReadFolders: {
    type: flag,
    default: 'true',
    meaning: 'Whether `Connections/` and `Objects/` beside this file are read.',
  },
});

function asMapping(node: Node | undefined, what: string, diagnostics: Diagnostics): MapNode | undefined {
  if (!node || isEmpty(node)) return undefined;
  if (node.kind === 'map') return node;
  diagnostics.error(node.at, undefined, `${what} is written as "Key: value" lines, with a space after the colon.`);
  return undefined;
}

/** Removes the `Table:` or `Connection:` in which EasyFabric wraps a file. */
function unwrapped(map: MapNode, wrapper: string): MapNode {
  const field = fieldOf(map, wrapper);
  if (field?.value.kind !== 'map') return map;
  return { ...field.value, fields: [...map.fields.filter((other) => other !== field), ...field.value.fields] };
}

export function filesBelow(directory: string, visited: Set<string>): string[] {
  // A symbolic link may form a cycle.
  if (visited.size === visited.add(realpathSync(directory)).size) return [];
  return readdirSync(directory)
    .filter((name) => !name.startsWith('.'))
    .sort(compareText)
    .flatMap((name) => {
      const path = join(directory, name);
      if (statSync(path).isDirectory()) return filesBelow(path, visited);
      return /\.(ya?ml|json)$/i.test(name) ? [path] : [];
    });
}

export const foldersBeside = (file: string, parts = ['Connections', 'Objects']): string[] =>
  readdirSync(dirname(file))
    .filter((name) => parts.some((part) => name.toLowerCase() === part.toLowerCase()))
    .map((name) => join(dirname(file), name))
    .filter((path) => statSync(path).isDirectory());

function treesBeside(file: string, part: string, visited: Set<string>, diagnostics: Diagnostics): Node[] {
  try {
    return foldersBeside(file, [part])
      .flatMap((path) => filesBelow(path, visited))
      .flatMap((path) => readTree(path, diagnostics) ?? [])
      .map((tree) => withEnvironment(tree, diagnostics));
  } catch (error) {
    diagnostics.error({ file, line: 1 }, part, `The folder cannot be read: ${describeError(error)}`);
    return [];
  }
}

function readsFolders(own: MapNode, diagnostics: Diagnostics): boolean {
  const { ReadFolders: given } = FILE_KEYS.read(own, diagnostics);
  if (given?.value !== false) return true;
  diagnostics.add('note', given.at, 'ReadFolders', 'Connections/ and Objects/ beside this file are not read.');
  return false;
}

function readOne({ file, object }: MainFile, visited: Set<string>, diagnostics: Diagnostics): ProjectFiles | undefined {
  const tree = object ? objectTree(object, file, diagnostics) : readTree(file, diagnostics);
  if (!tree) return undefined;
  const whole = asMapping(withEnvironment(tree, diagnostics), 'The main file', diagnostics) ?? {
    kind: 'map',
    at: { file, line: 1 },
    fields: [],
  };
  const parts = new Map<string, Node>();
  const isPart = ({ key, at, value }: Field) => {
    const part = PARTS.find((name) => name.toLowerCase() === key.toLowerCase());
    if (!part) return false;
    if (parts.has(part)) diagnostics.error(at, part, 'It is set twice in this file. Join the two.');
    parts.set(part, value);
    return true;
  };
  const own = whole.fields.filter(({ key }) => FILE_KEYS.canonicalKey(key));
  const main = { ...whole, fields: whole.fields.filter((field) => !own.includes(field) && !isPart(field)) };
  const withFolders = readsFolders({ ...whole, fields: own }, diagnostics) && !object;

  const entries = (part: string, wrapper: string, what: string) =>
    [...(withFolders ? treesBeside(file, part, visited, diagnostics) : []), parts.get(part)]
      .flatMap((node) => (node?.kind === 'list' ? node.items : [node]))
      .flatMap((node) => asMapping(node, what, diagnostics) ?? [])
      .map((map) => unwrapped(map, wrapper));
  return {
    main,
    defaults: asMapping(parts.get('Defaults'), 'Defaults', diagnostics),
    connections: entries('Connections', 'Connection', 'A connection'),
    objects: entries('Objects', 'Table', 'An object'),
  };
}

/** A folder that is beside several main files is read with the first. */
export function readProjects(files: readonly MainFile[], diagnostics: Diagnostics): ProjectFiles[] {
  const visited = new Set<string>();
  return files.flatMap((file) => readOne(file, visited, diagnostics) ?? []);
}

/** Merges key by key, and the later wins. A key that one file sets twice is kept twice, so that it is reported. */
export function mergeMappings(earlier: MapNode, later: MapNode): MapNode {
  const overriding = later.fields.filter(({ value }) => !isEmpty(value));
  const keys = new Set(overriding.map(({ key }) => key.toLowerCase()));
  const merged = overriding.map((field) => {
    const base = fieldOf(earlier, field.key)?.value;
    return base?.kind === 'map' && field.value.kind === 'map'
      ? { ...field, value: mergeMappings(base, field.value) }
      : field;
  });
  return { ...earlier, fields: [...earlier.fields.filter(({ key }) => !keys.has(key.toLowerCase())), ...merged] };
}
