import type { Diagnostics } from './diagnostics.js';
import { mapTexts, type Node, type TextNode } from './tree.js';
import { quote } from './valueTypes.js';

const REFERENCE = /(\$?)\$\{\s*env\s*:([^{}]*)\}/gi;
/** Private-use characters, which no configuration has. */
const [OPEN, CLOSE] = ['\uf8f0', '\uf8f1'];

/** In `{ Port: ${env:PORT} }`, YAML would take the inner braces for a mapping. The text keeps its length. */
export const maskReferences = (text: string): string => text.replace(/\$\{(env:[\w:.-]*)\}/gi, `$${OPEN}$1${CLOSE}`);

export const unmaskReferences = (text: string): string => text.replaceAll(OPEN, '{').replaceAll(CLOSE, '}');

function problemWith(name: string, isWholeValue: boolean): string | undefined {
  if (!/^[a-z_]\w*$/i.test(name))
    return `${quote(name)} is not the name of a variable. Write \${env:NAME}, with no default.`;
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (value === undefined) return `The environment variable ${name} is not set.`;
  // An empty value unsets its key, so the default would be used without a word.
  return isWholeValue && value.trim() === '' ? `The environment variable ${name} is empty.` : undefined;
}

function expandText(node: TextNode, key: string | undefined, diagnostics: Diagnostics): TextNode {
  const text = node.text.replace(REFERENCE, (reference, escape: string, name: string) => {
    if (escape) return reference.slice(1);
    const problem = problemWith(name.trim(), reference === node.text.trim());
    if (problem) diagnostics.error(node.at, key, problem);
    return problem ? '' : (process.env[name.trim()] ?? '');
  });
  if (text === node.text) return node;
  diagnostics.conceal(node.at, text, node.text);
  return { ...node, text, written: node.text };
}

/** Replaces `${env:NAME}` in values. This follows the parsing, so a variable's text can never become a key. */
export const withEnvironment = (tree: Node, diagnostics: Diagnostics): Node =>
  mapTexts(tree, (node, key) => expandText(node, key, diagnostics));
