import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Diagnostics } from './diagnostics.js';
import { Section, type Given } from './section.js';
import { isEmpty, plainValue, type Field, type MapNode, type Node, type TextNode } from './tree.js';
import { Invalid, type Settings, type ValueType } from './valueTypes.js';

// Showing and saving know no key by name. What they need to know of a value, they ask its type.

export type AnyLayer = Partial<Record<string, Given>>;

/** What the type makes of a value, or nothing where it refuses it. */
export function readAs(type: ValueType<unknown>, node: Node): unknown {
  try {
    return type.parse(node, new Diagnostics());
  } catch (error) {
    if (error instanceof Invalid) return undefined;
    throw error;
  }
}

export const pathFrom = ({ at, text }: TextNode): string => resolve(dirname(at.file), text.trim());

/** The absolute path, where the type reads this text as one: by itself, or as a part of its value. */
export function pathIn(type: ValueType<unknown>, node: TextNode): string | undefined {
  const [path, value] = [pathFrom(node), readAs(type, node)];
  const parts: unknown[] = typeof value === 'object' && value !== null ? Object.values(value) : [value];
  return parts.includes(path) ? path : undefined;
}

/** A number or a flag only where that is spelt as the text was, so that `007` and `1.10` stay what they are. */
export function asWritten(node: TextNode): unknown {
  const plain = plainValue(node);
  return String(plain) === node.text ? plain : node.text;
}

/** What a nested mapping sets, less any key that a later file has overruled with another, as `Secret` does `Url`. */
export function layerIn(type: ValueType<unknown>, keys: Settings, map: MapNode): AnyLayer {
  const section = new Section(keys);
  const fields = map.fields.filter(({ value }) => !isEmpty(value));
  const isOverruled = (field: Field) =>
    field.at.file !== fields.at(-1)?.at.file &&
    keys[section.properKey(field.key) ?? '']?.default === undefined &&
    isDeepStrictEqual(readAs(type, { ...map, fields: fields.filter((other) => other !== field) }), readAs(type, map));
  return section.read({ ...map, fields: fields.filter((field) => !isOverruled(field)) }, new Diagnostics());
}
