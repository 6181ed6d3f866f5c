import type { Config } from '../config/load.js';
import type { ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import type { Tasks } from '../core/model/tasks.js';

/** A check includes its copy or its script. */
export type Step = 'check' | keyof Tasks;

const SOURCE = ['access', 'address', 'subfolders', 'filter', 'exclude', 'marker'] as const;

const KEYS: Record<Step, readonly (keyof ObjectSettings)[]> = {
  check: [...SOURCE, 'order', 'mode', 'takesLatest', 'startFromMs', 'bronzeFolder', 'script'],
  preStep: ['preNotebook'],
  load: ['table', 'checks', 'mode', 'order'],
  handOff: ['sqlEndpoint', 'postNotebook', 'postPipeline', 'postScript'],
  archive: [...SOURCE, 'archive'],
  maintain: ['keepLandedMs', 'table'],
};

/** The settings that decide what a running step does. As text, since two compiled patterns are never equal. */
export const stepSettings = ({ bronze }: Config, object: ObjectOrGroup, step: Step): string =>
  JSON.stringify(
    [bronze, object.active, KEYS[step].map((key) => (object as Partial<ObjectSettings>)[key])],
    (_, value: unknown) => (value instanceof RegExp ? String(value) : value),
  );
