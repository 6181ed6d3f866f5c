import type { Location } from './diagnostics.js';

/**
 * A value as it was written. It stays text until a setting gives it a type, so that `007` and `1.10` keep their digits.
 */
export interface TextNode {
  kind: 'text';
  at: Location;
  text: string;
  quoted: boolean;
  /** The `|`, `>` or `#word` that was written alone and without quotes, which YAML reads as an empty value. */
  bareSymbol?: string;
  /** The text with its `${env:NAME}`, if it had any. */
  written?: string;
}

interface ListNode {
  kind: 'list';
  at: Location;
  items: Node[];
}

export interface Field {
  key: string;
  at: Location;
  value: Node;
}

export interface MapNode {
  kind: 'map';
  at: Location;
  fields: Field[];
}

export type Node = TextNode | ListNode | MapNode;

export const isEmpty = (node: Node): boolean =>
  node.kind === 'text' && (node.text === '' || (!node.quoted && /^(~|null)$/i.test(node.text)));

export const fieldOf = (map: MapNode, key: string): Field | undefined =>
  map.fields.find((field) => field.key.toLowerCase() === key.toLowerCase() && !isEmpty(field.value));

/** Replaces each text. `key` is the nearest key above it. */
export function mapTexts(node: Node, replace: (text: TextNode, key?: string) => TextNode, key?: string): Node {
  if (node.kind === 'text') return replace(node, key);
  if (node.kind === 'list') return { ...node, items: node.items.map((item) => mapTexts(item, replace, key)) };
  return { ...node, fields: node.fields.map((each) => ({ ...each, value: mapTexts(each.value, replace, each.key) })) };
}

/** The node with its `${env:NAME}` put back, for output in which a variable's value could be a secret. */
export const unexpanded = (node: Node): Node =>
  mapTexts(node, (each) => ({ ...each, text: each.written ?? each.text }));

/** Converts to a JSON value. Unquoted words and numbers are interpreted as in YAML. */
export function plainValue(node: Node): unknown {
  if (node.kind === 'list') return node.items.map(plainValue);
  if (node.kind === 'map') return Object.fromEntries(node.fields.map(({ key, value }) => [key, plainValue(value)]));
  if (node.quoted) return node.text;
  if (isEmpty(node)) return null;
  if (/^(true|false)$/i.test(node.text)) return node.text.toLowerCase() === 'true';
  return String(Number(node.text)) === node.text && Number.isFinite(Number(node.text)) ? Number(node.text) : node.text;
}
