import type { ObjectSettings, Place } from '../core/model/settings.js';
import type { Diagnostic, Diagnostics, Location } from './diagnostics.js';
import type { Declared, Layers } from './layers.js';
import { OBJECT_KEYS, type ObjectLayer, type ObjectValues } from './objectKeys.js';
import { fieldOf } from './tree.js';

/** What the main files give to every object and group. */
export interface Project {
  layers: Layers;
  /** The folder of the first main file. */
  folder: string;
  tickMs: number;
  bronze?: Place;
  memoryMB: number;
}

export interface ResolvedObject<Settings = ObjectSettings> {
  settings: Settings;
  draft: ObjectDraft;
}

type Key = keyof ObjectLayer;

type Checks = NonNullable<ObjectLayer['Checks']>;

/** Each check is a setting of its own, so an object's `Checks` adds to those of its connection and of `Defaults`. */
function withInherited(own: Checks, inherited: Checks): Checks {
  const { node } = own;
  if (node.kind !== 'map' || inherited.node.kind !== 'map') return own;
  const fields = [...inherited.node.fields.filter(({ key }) => !fieldOf(node, key)), ...node.fields];
  return { ...own, value: { ...inherited.value, ...own.value }, node: { ...node, fields } };
}

/** An object's merged layers, with methods to report problems in them. */
export class ObjectDraft {
  readonly layer: ObjectLayer;
  readonly values: ObjectValues;

  constructor(
    defaults: ObjectLayer,
    readonly connection: Declared | undefined,
    readonly own: Declared,
    private readonly diagnostics: Diagnostics,
  ) {
    this.layer = { ...defaults, ...connection?.layer, ...own.layer };
    for (const checks of [connection?.layer.Checks, defaults.Checks])
      if (checks && this.layer.Checks) this.layer.Checks = withInherited(this.layer.Checks, checks);
    this.values = OBJECT_KEYS.values(this.layer, diagnostics);
  }

  get isSwitchedOn(): boolean {
    return this.values.IsActive && !this.values.BronzeLoadSkip;
  }

  /** The location of the key, or of the object if the key is not set. */
  at(key: Key): Location {
    return this.layer[key]?.at ?? this.own.at;
  }

  report(level: Diagnostic['level'], key: Key, message: string): void {
    this.diagnostics.add(level, this.at(key), key, message);
  }

  error(key: Key, message: string): void {
    this.report('error', key, message);
  }

  warn(key: Key, message: string): void {
    this.report('warning', key, message);
  }

  /** Runs a parser for a value whose meaning depends on other keys. */
  parsed<T>(key: Key, parse: () => T): T | undefined {
    return this.diagnostics.parsed(this.at(key), key, parse);
  }

  /** An object's passphrase for its PGP key must not hide its connection's, which may be for the login. */
  get passphraseSecrets(): string[] {
    const layers = [this.layer, this.connection?.layer];
    return [...new Set(layers.flatMap((layer) => layer?.PassphraseSecret?.value ?? []))];
  }

  /** Only if the object itself sets the key: an inherited one is meant for the objects on which it has an effect. */
  warnIfSet(key: Key, condition: string): void {
    if (this.own.layer[key]) this.warn(key, `It has no effect ${condition}.`);
  }

  require(key: Key, message: string, usuallyIn: 'object' | 'connection' = 'object'): void {
    if (this.layer[key] || (usuallyIn === 'connection' && !this.isSwitchedOn)) return;
    const at = (usuallyIn === 'connection' ? this.connection?.at : undefined) ?? this.own.at;
    this.diagnostics.error(at, key, `It is missing. ${message}`);
  }
}
