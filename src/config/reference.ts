import { MAIN_KEYS } from './mainKeys.js';
import { OBJECT_KEYS } from './objectKeys.js';
import { FILE_KEYS } from './project.js';
import { mappingSchema, orEmpty } from './section.js';
import type { Settings } from './valueTypes.js';

export interface Option {
  /** `main`: a key of the main file. `object`: a key of `Defaults`, a connection or an object. */
  scope: 'main' | 'object';
  key: string;
  type: string;
  default: string | null;
  /** Describes the behaviour when the key is not set and has no default. */
  otherwise: string | null;
  meaning: string;
}

function optionsIn(settings: Settings, scope: Option['scope'], parent = ''): Option[] {
  return Object.entries(settings).flatMap(([name, setting]) => {
    if (setting.ignored || setting.retired) return [];
    const key = parent + name;
    const meaning = setting.formerly ? `${setting.meaning} Formerly \`${setting.formerly}\`.` : setting.meaning;
    const { type, default: fixed = null, otherwise = null } = setting;
    return [
      { scope, key, type: type.name, default: fixed, otherwise, meaning },
      ...optionsIn(type.keys ?? {}, scope, `${key}.`),
    ];
  });
}

export const allOptions = (): Option[] => [
  ...optionsIn(MAIN_KEYS.settings, 'main'),
  ...optionsIn(FILE_KEYS.settings, 'main'),
  ...optionsIn(OBJECT_KEYS.settings, 'object'),
];

const ref = (name: string) => ({ $ref: `#/definitions/${name}` });

/**
 * One JSON Schema for main files and for those in `Connections/` and `Objects/`. Files merge, so no key is required.
 */
export function jsonSchema(): object {
  const { properties } = OBJECT_KEYS;
  const part = (description: string, name: string) => ({ description, ...orEmpty(ref(name)) });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Landfall configuration',
    anyOf: [ref('main'), ref('entries'), { type: 'null' }],
    definitions: {
      main: mappingSchema({
        ...MAIN_KEYS.properties,
        ...FILE_KEYS.properties,
        Defaults: part('Settings for every connection and object.', 'settings'),
        Connections: part('In addition to those in Connections/.', 'entries'),
        Objects: part('In addition to those in Objects/.', 'entries'),
      }),
      settings: mappingSchema(properties),
      entry: mappingSchema({
        ...properties,
        Table: ref('settings'),
        Connection: { anyOf: [properties.Connection, ref('settings')] },
      }),
      entries: { anyOf: [ref('entry'), { type: 'array', items: orEmpty(ref('entry')) }] },
    },
  };
}
