import { MINUTE_MS } from '../core/util/time.js';
import type { Location } from './diagnostics.js';
import type { ExplainedConfig } from './load.js';
import { MAIN_KEYS } from './mainKeys.js';
import { OBJECT_KEYS } from './objectKeys.js';
import type { ResolvedObject } from './objectDraft.js';
import { isEmpty, unexpanded, type Node } from './tree.js';
import type { Setting, Settings, ValueType } from './valueTypes.js';
import { asWritten, layerIn, pathIn, tryParse, type AnyLayer } from './written.js';

/** The effective value of one setting. It has a file and a line unless it is a built-in default. */
export interface Effective extends Partial<Location> {
  /** For example `Http.Port` or `Alerts[0].Type`. */
  key: string;
  /** Null if the setting is not set and has no default. */
  value: unknown;
  origin: 'default' | 'main' | 'defaults' | 'connection' | 'object';
}

type Row = Omit<Effective, 'origin'>;

const HIDDEN = '[redacted]';

function valueOf(type: ValueType<unknown>, given: Node): unknown {
  if (type.confidential) return HIDDEN;
  const node = type.isPassedOn ? unexpanded(given) : given;
  if (node.kind === 'list') return node.items.map((item) => valueOf(type, item));
  if (node.kind === 'map') return Object.fromEntries(node.fields.map(({ key, value }) => [key, valueOf(type, value)]));
  const value = tryParse(type, node);
  const isPlain = typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  return pathIn(type, node) ?? (isPlain ? value : asWritten(node));
}

function givenRows(key: string, type: ValueType<unknown>, node: Node, at: Location): Row[] {
  if (!type.keys || type.confidential || node.kind === 'text') return [{ key, value: valueOf(type, node), ...at }];
  if (node.kind === 'map') return rowsOf(type.keys, layerIn(type.keys, node), `${key}.`);
  const items = node.items.filter((item) => !isEmpty(item));
  return items.flatMap((item, index) => givenRows(`${key}[${index}]`, type, item, item.at));
}

const defaultOf = ({ type, default: text }: Setting): unknown =>
  text === undefined ? null : valueOf(type, { kind: 'text', text, quoted: false, at: { file: '', line: 0 } });

function rowsOf(settings: Settings, layer: AnyLayer, parent = ''): Row[] {
  return Object.entries(settings).flatMap(([key, setting]) => {
    const given = layer[key];
    if (setting.ignored || setting.retired) return [];
    if (given) return givenRows(parent + key, setting.type, given.node, given.at);
    // Omit the unset keys of a nested mapping: most are alternatives to the keys that are set.
    return parent && setting.default === undefined ? [] : [{ key: parent + key, value: defaultOf(setting) }];
  });
}

export function effectiveMain({ config, layers }: ExplainedConfig): Effective[] {
  return rowsOf(MAIN_KEYS.settings, layers.main).map((row) => ({
    ...row,
    value: row.key === 'State' && config.state.kind === 'folder' ? config.state.path : row.value,
    origin: row.file === undefined ? 'default' : 'main',
  }));
}

export function effectiveObject({ settings, draft }: ResolvedObject): Effective[] {
  const derived: Record<string, unknown> = {
    DataPlatformObjectName: settings.name,
    BronzeFolder: settings.bronzeFolder,
    SourceFilter: settings.filter.source,
    ...(settings.type === 'folder' && { SourceFolder: settings.address.folder }),
    ...(settings.server && !draft.layer.ReconcileMinutes && { ReconcileMinutes: settings.reconcileMs / MINUTE_MS }),
  };
  const originOf = ({ key, file }: Row): Effective['origin'] => {
    const [topKey = ''] = key.split(/[.[]/);
    if (file === undefined) return 'default';
    if (topKey in draft.own.layer) return 'object';
    return topKey in (draft.connection?.layer ?? {}) ? 'connection' : 'defaults';
  };
  return rowsOf(OBJECT_KEYS.settings, draft.layer).map((row) => ({
    ...row,
    value: derived[row.key] ?? row.value,
    origin: originOf(row),
  }));
}
