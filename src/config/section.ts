import { holdsCredential } from '../core/util/redact.js';
import { describeLocation, type Diagnostics, type Location } from './diagnostics.js';
import { isEmpty, type Field, type MapNode, type Node } from './tree.js';
import {
  inAnyCase,
  InvalidValueError,
  isNearMiss,
  nearest,
  type Setting,
  type Settings,
  type ValueType,
} from './valueTypes.js';

type ValueOf<S> = S extends Setting<infer T> ? T : never;

export interface ExplicitValue<T = unknown> {
  /** Undefined if the value is invalid. The error has already been reported. */
  value: T | undefined;
  at: Location;
  node: Node;
}

/** The values that one mapping sets, under the canonical spelling of each key. */
export type Layer<S extends Settings> = { [Key in keyof S]?: ExplicitValue<ValueOf<S[Key]>> };

export type Values<S extends Settings> = {
  [Key in keyof S]: S[Key] extends { default: string } ? ValueOf<S[Key]> : ValueOf<S[Key]> | undefined;
};

/** The key that tells an editor where the schema of a JSON file is. */
const SCHEMA_KEY = '$schema';

/** Allows the empty value too, which sets nothing. */
export const orEmpty = (schema: object): object => ({ anyOf: [schema, { enum: [null, ''] }] });

/** The schema of a mapping that allows only these keys, in any letter case. */
export const mappingSchema = (properties: Record<string, object>): object => ({
  type: 'object',
  properties,
  patternProperties: { [`^(<<|\\${SCHEMA_KEY}|${Object.keys(properties).map(inAnyCase).join('|')})$`]: {} },
  additionalProperties: false,
});

const INLINE_SECRET =
  'A connection string or key is written here. Keep it in Key Vault or in the environment, and write the name of the secret.';

const looksSecret = (text: string) => holdsCredential(text) || /DefaultEndpointsProtocol=|Endpoint=sb:/i.test(text);

function containsSecret(node: Node): boolean {
  if (node.kind === 'text') return looksSecret(node.text);
  return node.kind === 'list'
    ? node.items.some(containsSecret)
    : node.fields.some(({ value }) => containsSecret(value));
}

export const holdsSecret = ({ key, value }: Field): boolean => looksSecret(key) || containsSecret(value);

interface SectionOptions {
  /** Refuses every unknown key, and not only a near miss. For what EasyFabric's files do not have. */
  isStrict?: boolean;
  /** The mapping's keys that are taken out before this section reads it. */
  readElsewhere?: readonly string[];
}

/** The keys that one kind of mapping accepts. */
export class Section<S extends Settings> {
  private readonly spellings = new Map<string, string>();
  private readonly alternatives = new Map<string, string>();
  private defaults?: Record<string, unknown>;

  constructor(
    readonly settings: S,
    private readonly options: SectionOptions = {},
  ) {
    for (const [key, { formerly, insteadOf }] of Object.entries(settings)) {
      this.spellings.set(key.toLowerCase(), key);
      if (formerly) this.spellings.set(formerly.toLowerCase(), key);
      if (insteadOf) this.alternatives.set(key, insteadOf);
    }
  }

  canonicalKey(written: string): string | undefined {
    return this.spellings.get(written.toLowerCase());
  }

  read(map: MapNode, diagnostics: Diagnostics, misplaced?: (key: string) => string | undefined): Layer<S> {
    const layer: Partial<Record<string, ExplicitValue>> = {};
    const seen = new Map<string, Field>();
    for (const field of map.fields) {
      const key = this.canonicalKey(field.key) ?? '';
      const setting = this.settings[key];
      const duplicate = seen.get(field.key.toLowerCase());
      seen.set(field.key.toLowerCase(), field);
      if (field.key === SCHEMA_KEY) continue;
      if (!setting) this.refuseUnknown(field, diagnostics, misplaced);
      else if (duplicate)
        diagnostics.error(field.at, key, `It is also set at ${describeLocation(duplicate.at)}. Keep one.`);
      else if (!isEmpty(field.value) || (setting.type.takesSymbols && 'bareSymbol' in field.value)) {
        const isFormer = field.key.toLowerCase() !== key.toLowerCase();
        if (isFormer) diagnostics.add('warning', field.at, setting.formerly, `This key is now ${key}. It still works.`);
        if (setting.retired) diagnostics.add('warning', field.at, key, `It is not read. ${setting.retired}`);
        if (!isFormer || !layer[key]) layer[key] = this.parse(key, setting, field, diagnostics);
      }
    }
    for (const [key, other] of this.alternatives) {
      // The mapping's fields are in the order of their files.
      const [earlier = '', later = ''] = Object.keys(layer).filter((name) => name === key || name === other);
      if (layer[later] && layer[earlier]?.at.file !== layer[later].at.file) Reflect.deleteProperty(layer, earlier);
    }
    return layer as Layer<S>;
  }

  /** Returns the layer's values, with built-in defaults for the rest. */
  values(layer: Layer<S>, diagnostics: Diagnostics): Values<S> {
    this.defaults ??= Object.fromEntries(
      Object.entries(this.settings).flatMap(([key, { type, default: text }]) => {
        if (text === undefined) return [];
        return [[key, type.parse({ kind: 'text', text, quoted: true, at: { file: '', line: 0 } }, diagnostics)]];
      }),
    );
    const values = { ...this.defaults };
    for (const [key, given] of Object.entries(layer as Record<string, ExplicitValue>))
      values[key] = given.value ?? values[key];
    return values as Values<S>;
  }

  /** The JSON Schema of each key. */
  get properties(): Record<string, object> {
    const properties: Record<string, object> = {};
    for (const [key, { type, meaning, default: text, formerly, retired }] of Object.entries(this.settings)) {
      const description = [meaning, retired, text && `Default: ${text}.`].filter(Boolean).join(' ');
      properties[key] = { description, ...orEmpty(type.schema) };
      if (formerly) properties[formerly] = { description: `This key is now ${key}.`, ...orEmpty(type.schema) };
    }
    return properties;
  }

  private parse(
    key: string,
    { type, ignored }: Setting,
    { at, value: node }: Field,
    diagnostics: Diagnostics,
  ): ExplicitValue {
    const value = diagnostics.parsed(at, key, () => {
      if (!type.confidential && (node.kind === 'text' || ignored) && containsSecret(node))
        throw new InvalidValueError(INLINE_SECRET);
      return type.parse(node, diagnostics);
    });
    return { value, at, node };
  }

  private refuseUnknown(field: Field, diagnostics: Diagnostics, misplaced?: (key: string) => string | undefined) {
    const { key, at } = field;
    if (holdsSecret(field)) {
      diagnostics.error(at, looksSecret(key) ? undefined : key, INLINE_SECRET);
      return;
    }
    const { isStrict, readElsewhere = [] } = this.options;
    const known = [...Object.keys(this.settings).filter((name) => !this.settings[name]?.retired), ...readElsewhere];
    const missed = known.filter((name) => {
      const { ignored, formerly = name } = this.settings[name] ?? {};
      return !ignored && (isNearMiss(key, name) || isNearMiss(key, formerly));
    });
    const close = nearest(key, missed) ?? missed[0] ?? nearest(key, known);
    const isRefused = missed.length > 0 || isStrict === true || at.file === diagnostics.strictFile;
    const hint =
      (missed.length === 0 ? misplaced?.(key) : undefined) ??
      (close ? `The nearest known key is ${close}.` : isStrict && `Use only: ${known.join(', ')}.`);
    const message = [isRefused ? 'This key is unknown.' : 'This key is unknown, and is ignored.', hint];
    diagnostics.add(isRefused ? 'error' : 'warning', at, key.slice(0, 100), message.filter(Boolean).join(' '));
  }
}

/** A value that is itself a mapping. `build` throws `InvalidValueError` if the combination of keys is not valid. */
export function mapping<S extends Settings, T>(
  settings: S,
  build: (values: Values<S>, layer: Layer<S>, node: MapNode) => T,
  options?: SectionOptions,
): ValueType<T | undefined> {
  const section = new Section(settings, options);
  return {
    name: 'mapping',
    keys: settings,
    schema: mappingSchema(section.properties),
    parse(node, diagnostics) {
      if (node.kind !== 'map')
        throw new InvalidValueError(`This takes a mapping, with keys from: ${Object.keys(settings).join(', ')}.`);
      const layer = section.read(node, diagnostics);
      const isValid = Object.values(layer as Record<string, ExplicitValue>).every((given) => given.value !== undefined);
      return isValid ? build(section.values(layer, diagnostics), layer, node) : undefined;
    },
  };
}

/** A mapping in which every unknown key is an error, because it may be what guards the page or raises an alarm. */
export const strictMapping: typeof mapping = (settings, build) => mapping(settings, build, { isStrict: true });
