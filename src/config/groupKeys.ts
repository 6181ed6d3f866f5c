import { globs } from './globs.js';
import { name, OBJECT_KEYS, type ObjectLayer } from './objectKeys.js';
import { mapping } from './section.js';
import { entriesOf, InvalidValueError, number, type Settings } from './valueTypes.js';

const MAX_GROUPS = 1000;

const POST_STEPS = {
  RefreshSqlEndpoint: "Refresh the metadata of the lakehouse's SQL endpoint, before the other steps.",
  PostBronzeNotebook: 'A Fabric notebook to run when the group is ready. It gets `ManifestPaths`.',
  PostBronzePipeline: 'A Fabric data pipeline to run when the group is ready. It gets `ManifestPaths`.',
  PostBronzeScript: 'A script in `ScriptFolder` to run when the group is ready.',
};

/** A group takes these from `Defaults`. It inherits no step, because a step for objects expects one manifest. */
export const INHERITED_KEYS = [
  'ScriptFolder',
  'Python',
  'InputParams',
  'ScriptTimeout',
  'NotebookTimeout',
  'FabricApiUrl',
  'BronzeLoadSeverity',
  'TimeZone',
  'Owner',
  'Runbook',
] as const;

const OBJECT_SETTINGS: Settings = OBJECT_KEYS.settings;

const likeObjects = (meanings: [key: string, meaning: string][], otherwise?: string): Settings =>
  Object.fromEntries(
    meanings.flatMap(([key, meaning]) => {
      const type = OBJECT_SETTINGS[key]?.type;
      return type ? [[key, { type, meaning, otherwise }]] : [];
    }),
  );

const KEYS = {
  Name: { type: name, otherwise: 'required', meaning: 'The name of the group. Its id is `group/NAME`.' },
  Objects: {
    type: globs,
    otherwise: 'required',
    meaning: 'Its members, matched against `object` and `connection/object`. `!` excludes.',
  },
  WithinHours: {
    type: number({ min: 0.0001, max: 8760 }),
    default: '12',
    meaning: "How far apart the members' deliveries may arrive.",
  },
  ...likeObjects(Object.entries(POST_STEPS)),
  ...likeObjects(
    INHERITED_KEYS.map((key) => [key, 'As for an object.']),
    'from `Defaults`',
  ),
};

const group = mapping(KEYS, ({ Name, Objects = [], WithinHours }, layer, { at }) => {
  if (Name === undefined) throw new InvalidValueError('A group has no Name. Give it one.');
  if (Objects.length === 0)
    throw new InvalidValueError(`The group ${Name} has no Objects. List them, as in [orders, stock_*].`);
  const shared: ObjectLayer = Object.fromEntries(Object.entries(layer).filter(([key]) => key in OBJECT_SETTINGS));
  return { name: Name, globs: Objects, withinHours: WithinHours, at, layer: shared };
});

export const groups = entriesOf('Groups', group, MAX_GROUPS);
export type DeclaredGroup = ReturnType<typeof groups.parse>[number];
