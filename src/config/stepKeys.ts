import { dirname, resolve } from 'node:path';
import { isLoopback } from '../core/util/hosts.js';
import { holdsCredential } from '../core/util/redact.js';
import { mapping } from './section.js';
import { plainValue, type Node } from './tree.js';
import * as types from './valueTypes.js';
import { cron, type Settings } from './valueTypes.js';

/** Disables a step that an object would inherit. */
export const OFF = 'off';
const isOff = (text: string) => /^(off|false|none)$/i.test(text.trim());

const scriptName = types.scalar('file name', (value) => value.replaceAll('\\', '/'));
const scriptNameOrOff = types.scalar(
  'file name or off',
  (value) => (isOff(value) ? OFF : value.replaceAll('\\', '/')),
  { type: ['string', 'boolean'] },
);

/** As in a shell, only a name with a slash is a path. */
const command = types.scalar('command or path', (value, node) =>
  /[/\\]/.test(value) ? resolve(dirname(node.at.file), value) : value,
);

const seconds = types.number({ min: 0.1, max: 604_800 });

const PARAMS_HINT = `Write a mapping, or a JSON object such as '{"list": "Orders"}'.`;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text, (key, value: unknown) => {
      if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
      throw new types.InvalidValueError(
        `The number under ${types.quote(key)} would lose digits. Put it in double quotes.`,
      );
    });
  } catch (error) {
    // The parser's message quotes the text, which could hold a secret.
    throw error instanceof types.InvalidValueError
      ? error
      : new types.InvalidValueError(`This is not valid JSON. ${PARAMS_HINT}`);
  }
}

function refuseDuplicateKeys(node: Node): void {
  if (node.kind === 'list') node.items.forEach(refuseDuplicateKeys);
  if (node.kind !== 'map') return;
  const keys = new Set<string>();
  for (const { key, value } of node.fields) {
    if (keys.size === keys.add(key).size)
      throw new types.InvalidValueError(`${types.quote(key)} is set twice. Keep one.`);
    refuseDuplicateKeys(value);
  }
}

const inputParams: types.ValueType<Record<string, unknown>> = {
  name: 'mapping, or JSON text',
  isPassedOn: true,
  schema: { type: ['object', 'string'] },
  parse(node) {
    refuseDuplicateKeys(node);
    const params = node.kind === 'text' ? parseJson(node.text) : plainValue(node);
    if (typeof params !== 'object' || params === null || Array.isArray(params)) {
      throw new types.InvalidValueError(`This is not an object of names and values. ${PARAMS_HINT}`);
    }
    if (holdsCredential(JSON.stringify(params))) {
      throw new types.InvalidValueError(
        "A key is written here. Write a secret's name, and read it with task.secret(name).",
      );
    }
    return params as Record<string, unknown>;
  },
};

type DeclaredItem = {
  /** Unset for the lakehouse of `Bronze`. */
  name?: string;
  workspace?: string;
  parameters: Record<string, string>;
};

const parameter = { type: { ...types.text, isPassedOn: true }, meaning: 'Passed on under this name, as text.' };
const PARAMETERS = { Param001: parameter, Param002: parameter, Param003: parameter };

/** A Fabric item: a mapping in which `key` has its name, or that name alone. `true` is the lakehouse of `Bronze`. */
function fabricItem(key: 'Notebook' | 'Pipeline' | 'Lakehouse') {
  const isLakehouse = key === 'Lakehouse';
  const what = `${key.toLowerCase()}'s name or id`;
  const keys = {
    [key]: { type: types.text, otherwise: 'required', meaning: `The ${what}.` },
    Workspace: { type: types.text, otherwise: 'the workspace of `Bronze`', meaning: "Its workspace's name or id." },
    ...(!isLakehouse && PARAMETERS),
  };
  const asMapping = mapping(keys, (values): DeclaredItem | typeof OFF => {
    // An empty block, as left by a template, means no step.
    if (Object.keys(values).length === 0) return OFF;
    const { [key]: name, Workspace: workspace, ...parameters } = values as Partial<Record<string, string>>;
    if (name === undefined) throw new types.InvalidValueError(`${key} is missing. Give the ${what}.`);
    return { name, workspace, parameters: parameters as Record<string, string> };
  });
  return {
    name: isLakehouse ? 'true, false or a mapping' : 'name, mapping or off',
    keys: asMapping.keys,
    schema: { anyOf: [{ type: ['string', 'boolean'] }, asMapping.schema] },
    parse(node, diagnostics) {
      if (node.kind !== 'text') return asMapping.parse(node, diagnostics);
      if (isOff(node.text)) return OFF;
      if (isLakehouse) return types.flag.parse(node, diagnostics) ? { parameters: {} } : OFF;
      return { name: node.text.trim(), parameters: {} };
    },
  } satisfies types.ValueType<DeclaredItem | typeof OFF | undefined>;
}

const notebook = fabricItem('Notebook');

/** The address of a service that gets a token or a secret. */
export const tokenAddress = (example: string): types.ValueType<string> =>
  types.scalar('URL', (value) => {
    const url = URL.canParse(value) ? new URL(value) : undefined;
    if (!url || url.username || url.password || url.search)
      throw new types.InvalidValueError(`This takes an address with no password or query, as in ${example}.`);
    if (url.protocol !== 'https:' && !(url.protocol === 'http:' && isLoopback(url.hostname))) {
      throw new types.InvalidValueError('An Entra token is only sent to an https:// address, or to this machine.');
    }
    return url.origin + url.pathname.replace(/(\/v1(\.0)?)?\/?$/, '');
  });

const FABRIC_API = 'https://api.fabric.microsoft.com';

/** The keys of ingestion scripts and of the hand-off. */
export const STEP_KEYS = {
  ScriptName: {
    type: scriptName,
    meaning: 'script: the [Python or JavaScript file](scripts.md) in `ScriptFolder` to run.',
  },
  ConvertScript: {
    type: scriptNameOrOff,
    meaning:
      'A script in `ScriptFolder` that [turns each file into CSV, JSON or Parquet](scripts.md#converting-a-format) for the table.',
  },
  ScriptFolder: {
    type: types.localPath,
    otherwise: '`ingestion_scripts` beside the main file',
    meaning: 'The folder that must contain the scripts.',
  },
  Python: {
    type: command,
    default: 'python3',
    meaning: 'The interpreter of `.py` scripts, such as `.venv/bin/python`.',
  },
  InputParams: {
    type: inputParams,
    meaning: "What the object's scripts get as `task.params`, or `task.input_params` in Python.",
  },
  Schedule: {
    type: types.listOf(cron),
    meaning: 'When `run` starts the script or `PreBronzeNotebook`, in `TimeZone`.',
  },
  ScriptTimeout: {
    type: seconds,
    default: '1800',
    meaning: 'Seconds after which a script and its child processes are stopped.',
  },
  PreBronzeNotebook: { type: notebook, meaning: 'A Fabric notebook to run before a `pull` pass, and on `Schedule`.' },
  PostBronzeNotebook: { type: notebook, meaning: 'A Fabric notebook to run after each pull. It gets `ManifestPath`.' },
  PostBronzePipeline: {
    type: fabricItem('Pipeline'),
    meaning: 'A Fabric data pipeline to run after each pull. It gets `ManifestPath`.',
  },
  RefreshSqlEndpoint: {
    type: fabricItem('Lakehouse'),
    otherwise: '`false`',
    meaning: "Refresh the metadata of the lakehouse's SQL endpoint after loads, before the hand-off.",
  },
  PostBronzeScript: { type: scriptNameOrOff, meaning: 'A script in `ScriptFolder` to run after each pull.' },
  NotebookTimeout: {
    type: seconds,
    default: '1800',
    meaning: 'Seconds after which a notebook, a pipeline or a refresh is given up.',
  },
  FabricApiUrl: {
    type: tokenAddress(FABRIC_API),
    default: FABRIC_API,
    meaning: "The address of Fabric's API.",
  },
} satisfies Settings;
