import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadConfig } from '../../src/config/load.js';
import { Stores } from '../../src/storage/stores.js';
import { filesIn } from './project.js';

/** A server that a test has started: the settings that reach it, and what its secret holds. */
export interface Server {
  connection: object;
  secret: string;
}

/** The configuration of one object, `acme/orders`, which takes the server's CSV files. Its secret is `login`. */
export const settingsFor = ({ connection }: Pick<Server, 'connection'>, object: object = {}) => ({
  Bronze: 'lake',
  Connections: [{ ConnectionName: 'acme', Secret: 'login', ...connection }],
  Objects: [{ Connection: 'acme', SourceTable: 'orders', SourceFilter: 'csv$', ...object }],
});

/** The server's store. Each secret is read anew from `secrets`, or else is the server's own. */
export function storeOf(server: Server, settings: object = {}, secrets: Record<string, string> = {}) {
  const [object] = loadConfig(settingsFor(server, settings)).objects;
  const reader = { read: async (name: string) => secrets[name] ?? server.secret, forget() {} };
  return new Stores(reader, () => Promise.reject(new Error('not needed'))).server(object!.server!, 'required');
}

/** A server whose files are those in a local folder. */
export const supplierOnDisk = (server: Server, root: string) => ({
  ...server,
  put(path: string, content: string) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  },
  names: async (folder: string) => filesIn(join(root, folder)).filter((name) => !name.includes('/')),
});

export const namesOn = (server: Server) => async (folder: string) =>
  (await storeOf(server).list(folder)).files.map(({ name }) => name).sort();
