import { dirname, resolve } from 'node:path';
import { Diagnostics } from './diagnostics.js';
import { Section, type ExplicitValue } from './section.js';
import { plainValue, type MapNode, type Node, type TextNode } from './tree.js';
import type { Settings, ValueType } from './valueTypes.js';

// The code that shows and saves settings does not depend on key names. It learns about a value through its type.

export type AnyLayer = Partial<Record<string, ExplicitValue>>;

/** Returns the parsed value, or undefined if it is invalid. */
export function tryParse(type: ValueType<unknown>, node: Node): unknown {
  const unreported = new Diagnostics();
  return unreported.parsed(node.at, undefined, () => type.parse(node, unreported));
}

export const pathFrom = ({ at, text }: TextNode): string => resolve(dirname(at.file), text.trim());

/** Returns the absolute path if the type parses this text as a path, or as a value that contains that path. */
export function pathIn(type: ValueType<unknown>, node: TextNode): string | undefined {
  const [path, value] = [pathFrom(node), tryParse(type, node)];
  const parts: unknown[] = typeof value === 'object' && value !== null ? Object.values(value) : [value];
  return parts.includes(path) ? path : undefined;
}

/** Converts to a number or boolean only if that prints as the same text, so that `007` and `1.10` stay unchanged. */
export function asWritten(node: TextNode): unknown {
  const plain = plainValue(node);
  return String(plain) === node.text ? plain : node.text;
}

/** The values of a nested mapping, without keys that a later file replaced with an alternative (`Url` by `Secret`). */
export const layerIn = (keys: Settings, map: MapNode): AnyLayer => new Section(keys).read(map, new Diagnostics());
