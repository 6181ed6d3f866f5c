import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LandfallError, UsageError } from '../../../core/util/errors.js';
import { FolderStore } from '../../../storage/folderStore.js';
import { ServiceError } from '../../../storage/jsonApi.js';
import { makeScratch } from '../../../storage/scratch.js';
import type { Input } from '../runLoad.js';
import { graphPages } from './graph.js';
import { graphToken } from './signIn.js';

const FILE = 'items.json';
const PAGE_SIZE = 999;

const HINTS: Partial<Record<number, string>> = {
  403: 'The app or the identity needs the Graph permission Sites.Read.All.',
  404: "Check the site's address and the list's title.",
};

/** Graph's name for a site. An address copied from the browser goes on to a page of the site. */
function siteInGraph({ hostname, pathname }: URL): string {
  const path = pathname.replace(/\/(Lists|SitePages|_layouts)\/.*$|\/+$/i, '');
  return path === '' ? hostname : `${hostname}:${path}:`;
}

function rowOf(item: unknown): object {
  const { id, fields } = Object(item) as { id?: string; fields?: object };
  if (!fields) throw new LandfallError('Graph sent an item without its fields');
  return { id, ...Object.fromEntries(Object.entries(fields).filter(([name]) => !name.includes('@odata.'))) };
}

/** Page by page, so that a list of any size fits in memory. */
async function* asJson(pages: AsyncIterable<unknown[]>): AsyncIterable<string> {
  let rows = 0;
  yield '{"items":[';
  for await (const items of pages)
    yield items.map((item) => `${rows++ ? ',' : ''}\n${JSON.stringify(rowOf(item))}`).join('');
  yield ']}\n';
}

/** All items of a list, as a JSON file that has them at `$.items`. */
export const listInput =
  (siteUrl: string, list: string): Input =>
  async (context, load) => {
    const site = URL.canParse(siteUrl) ? new URL(siteUrl) : undefined;
    if (site?.protocol !== 'https:' || site.password || !list)
      throw new UsageError(
        "Give a site and a list, as in fromSharePointList('https://contoso.sharepoint.com/sites/Sales', 'Orders').",
      );
    const items = `sites/${siteInGraph(site)}/lists/${encodeURIComponent(list)}/items?$expand=fields&$top=${PAGE_SIZE}`;
    const pages = graphPages(
      `${context.settings.graphUrl}/v1.0/${items}`,
      () => graphToken(site, context),
      context.signal,
    );
    const folder = await makeScratch('load');
    try {
      await writeFile(join(folder, FILE), asJson(pages)).catch((error: unknown) => {
        if (!(error instanceof LandfallError)) throw error;
        const hint = error instanceof ServiceError ? HINTS[error.answer.status ?? 0] : undefined;
        const cause = `The list ${list} cannot be read: ${error.message.replace(/\.$/, '')}.`;
        throw new LandfallError(hint ? `${cause} ${hint}` : cause);
      });
      return await load(new FolderStore(folder), [{ name: list, path: FILE }]);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  };
