import type { FabricItem } from '../../core/model/settings.js';
import { LandfallError } from '../../core/util/errors.js';
import { isGuid, listSome } from '../../core/util/text.js';
import type { FabricApi } from './api.js';

const ITEM_TYPES = { notebook: 'Notebook', pipeline: 'DataPipeline', lakehouse: 'Lakehouse' };
const MOST_PAGES = 1000;
const BAD_ANSWER = { cause: 'bad_answer' };

interface Named {
  id: string;
  displayName: string;
}

async function listAll(api: FabricApi, address: string, signal?: AbortSignal): Promise<Named[]> {
  const url = new URL(address);
  const all: Named[] = [];
  for (let page = 0; page < MOST_PAGES; page++) {
    const { body } = await api.call<{ value: Named[]; continuationToken: string | null }>(url.href, { signal });
    if (!Array.isArray(body.value))
      throw new LandfallError(`${url.host} did not answer with a list, as Fabric does`, BAD_ANSWER);
    all.push(...body.value);
    if (!body.continuationToken) return all;
    // The token comes escaped for a URL. `continuationUri` is not followed: it can name another host.
    url.search = `${new URL(address).search}&continuationToken=${body.continuationToken}`.replace(/^&/, '');
  }
  throw new LandfallError(`a listing went on for more than ${MOST_PAGES} pages`, BAD_ANSWER);
}

async function idOf(what: string, name: string, list: () => Promise<Named[]>): Promise<string> {
  if (isGuid(name)) return name;
  const all = await list();
  const exact = all.filter(({ displayName }) => displayName === name);
  const [found, duplicate] =
    exact.length > 0 ? exact : all.filter(({ displayName }) => displayName.toLowerCase() === name.toLowerCase());
  if (duplicate)
    throw new LandfallError(`more than one ${what} is named "${name}", so give its id`, { cause: `${what}_ambiguous` });
  if (found) return encodeURIComponent(found.id);
  const seen = all.length > 0 ? `only ${listSome(all, ({ displayName }) => displayName)}` : 'nor any other';
  throw new LandfallError(`the identity sees no ${what} named "${name}", ${seen}`, { cause: `${what}_missing` });
}

/** The item's address in the API. Only a name costs a listing. */
export async function findItem(
  api: FabricApi,
  { type, name, workspace, apiUrl }: FabricItem,
  signal?: AbortSignal,
): Promise<string> {
  const workspaces = `${apiUrl}/v1/workspaces`;
  const items = `${workspaces}/${await idOf('workspace', workspace, () => listAll(api, workspaces, signal))}/items`;
  return `${items}/${await idOf(type, name, () => listAll(api, `${items}?type=${ITEM_TYPES[type]}`, signal))}`;
}

/** The same for all steps that name one item. */
export const itemKey = ({ apiUrl, workspace, type, name }: FabricItem): string =>
  JSON.stringify([apiUrl, workspace, type, name]);
