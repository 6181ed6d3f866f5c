import type { NotebookSettings } from '../../core/model/settings.js';
import { LandfallError } from '../../core/util/errors.js';
import { listSome } from '../../core/util/text.js';
import type { FabricApi } from './api.js';

const GUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const MOST_PAGES = 1000;

interface Named {
  id: string;
  displayName: string;
}

async function listAll(api: FabricApi, address: string, signal?: AbortSignal): Promise<Named[]> {
  const url = new URL(address);
  const all: Named[] = [];
  for (let page = 0; page < MOST_PAGES; page++) {
    const { body } = await api.call<{ value: Named[]; continuationToken: string | null }>(url.href, {
      method: 'GET',
      signal,
    });
    if (!Array.isArray(body.value)) throw new LandfallError(`${url.host} did not answer with a list, as Fabric does`);
    all.push(...body.value);
    if (!body.continuationToken) return all;
    // The token comes escaped for a URL. `continuationUri` is not followed: it can name another host.
    url.search = `${new URL(address).search}&continuationToken=${body.continuationToken}`.replace(/^&/, '');
  }
  throw new LandfallError(`a listing went on for more than ${MOST_PAGES} pages`);
}

async function idOf(what: string, name: string, list: () => Promise<Named[]>): Promise<string> {
  if (GUID.test(name)) return name;
  const all = await list();
  const exact = all.filter(({ displayName }) => displayName === name);
  const [found, duplicate] =
    exact.length > 0 ? exact : all.filter(({ displayName }) => displayName.toLowerCase() === name.toLowerCase());
  if (duplicate) throw new LandfallError(`more than one ${what} is named "${name}", so give its id`);
  if (found) return encodeURIComponent(found.id);
  const seen = all.length > 0 ? `only ${listSome(all, ({ displayName }) => displayName)}` : 'nor any other';
  throw new LandfallError(`the identity sees no ${what} named "${name}", ${seen}`);
}

/** The notebook's address in the API. Only a name costs a listing. */
export async function findNotebook(api: FabricApi, settings: NotebookSettings, signal?: AbortSignal): Promise<string> {
  const workspaces = `${settings.apiUrl}/v1/workspaces`;
  const workspace = await idOf('workspace', settings.workspace, () => listAll(api, workspaces, signal));
  const items = `${workspaces}/${workspace}/items`;
  return `${items}/${await idOf('notebook', settings.notebook, () => listAll(api, `${items}?type=Notebook`, signal))}`;
}

/** The same for all steps that name one notebook. */
export const notebookKey = ({ apiUrl, workspace, notebook }: NotebookSettings): string =>
  JSON.stringify([apiUrl, workspace, notebook]);
