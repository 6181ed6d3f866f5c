import type { Action } from '../../src/core/model/actions.js';
import { SMALL_FILE_BYTES } from '../../src/storage/blocks.js';
import { ofType } from '../support/landfall.js';
import { makeProject, type Project } from '../support/project.js';

export const QUICK = { WindowQuietSeconds: 0.2, BronzeMaxFileAgeHours: 26 };
export const FOLDER = { ConnectionType: 'folder', SourceFolder: 'in' };
export const HUB = { EventHub: { Secret: 'hub' } };

export const blobsIn = (container: { name: string }, secret = 'storage') => ({
  ConnectionType: 'azblob',
  KeyvaultSecretConnectionstring: secret,
  Container: container.name,
});

/** The same rows, in a file so large that its load downloads the landed copy. */
export const padded = (csv: string) => csv + '\n'.repeat(SMALL_FILE_BYTES);

/** An object of the connection `c`. */
export const objectFor = (SourceTable: string, settings: object = {}) => ({
  Connection: 'c',
  SourceTable,
  ...settings,
});

/** A project with the connection `c`, short windows and ticks, and bronze in the folder `lake`. */
export const projectWith = (connection: object, Objects: object[], main: object = {}) =>
  makeProject(
    JSON.stringify({
      Bronze: 'lake',
      TickSeconds: 0.2,
      Defaults: QUICK,
      Connections: [{ ConnectionName: 'c', ...connection }],
      Objects,
      ...main,
    }),
  );

export const withSecrets = ({ cwd }: Project, secrets: Record<string, { connectionString: string }>) => ({
  cwd,
  env: Object.fromEntries(
    Object.entries(secrets).map(([name, has]) => [`LANDFALL_SECRET_${name.toUpperCase()}`, has.connectionString]),
  ),
});

function lineOf(action: Action): string {
  if (action.type === 'no_files' || action.type === 'group_ready') return action.type;
  if (action.type === 'load') return `load ${action.mode} ${action.rows}`;
  if (action.type === 'report') return `${action.kind} ${action.state === 'firing' ? action.severity : action.state}`;
  const why = action.type === 'skip' ? action.basis : action.reason;
  return [action.type, why, ...action.files.map(({ name }) => name)].join(' ');
}

/** One object's actions in short form, such as `pull changed a.csv` and `stale resolved`. */
export const summary = (actions: Action[], object: string) =>
  actions.filter((action) => action.object === object).map(lineOf);

export const pulledFiles = (actions: Action[], object?: string) =>
  ofType(actions, 'pull', object).flatMap(({ files }) => files);

/** Everything in bronze but the manifests and its id. */
export const landed = (project: Project) =>
  project.list('lake').filter((path) => !/\/_(tracking|landfall)\//.test(path));
