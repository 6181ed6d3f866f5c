// Reads a SharePoint list through Microsoft Graph's delta query, into one file with one item per line.
// The offset is Graph's delta link: the first run gets every item, and later runs get the changes and deletions.
//
// Params: tenant, site (an id, or HOST:/sites/NAME), list (an id or a title), clientIdSecret and clientSecretSecret
// (the names of secrets), and optionally graphUrl and loginUrl.
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const REQUIRED = ['tenant', 'site', 'list', 'clientIdSecret', 'clientSecretSecret'];
const ADDRESSES = { graphUrl: 'https://graph.microsoft.com', loginUrl: 'https://login.microsoftonline.com' };
const PASSING = [429, 500, 502, 503, 504];
const TRIES = 6;

/** Resolves with the JSON response. Waits as long as the service asks when it is busy. */
async function request(url, options, logger) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(url, { ...options, redirect: 'error' });
    if (response.ok) return response.json();
    const { status, headers } = response;
    const body = await response.json().catch(() => ({}));
    if (!PASSING.includes(status) || tries === TRIES) {
      const why = body.error_description ?? body.error?.message ?? response.statusText;
      throw Object.assign(new Error(`${new URL(url).host} answered ${status}: ${why}`), { status });
    }
    const asked = Number.parseFloat(headers.get('retry-after'));
    const seconds = Number.isNaN(asked) ? 2 ** tries : asked;
    logger.warn(`The answer was ${status}. Waiting ${seconds} s.`);
    await sleep(seconds * 1000);
  }
}

/** Returns a function that reads one Graph URL. */
async function connect(params, { secret, logger }) {
  const { origin } = new URL(params.graphUrl);
  const body = new URLSearchParams({
    grant_type: 'client_credentials',
    client_id: await secret(params.clientIdSecret),
    client_secret: await secret(params.clientSecretSecret),
    scope: `${origin}/.default`,
  });
  const tokenUrl = new URL(`/${encodeURIComponent(params.tenant)}/oauth2/v2.0/token`, params.loginUrl);
  const signIn = async () => (await request(tokenUrl, { method: 'POST', body }, logger)).access_token;
  let token = await signIn();

  return async (url) => {
    if (new URL(url).origin !== origin) throw new Error(`a link leads away from ${origin}, and gets no token`);
    const get = () => request(url, { headers: { authorization: `Bearer ${token}` } }, logger);
    return get().catch(async (error) => {
      if (error.status !== 401) throw error;
      // A long run can continue after its token expires.
      token = await signIn();
      return get();
    });
  };
}

/** Writes each page as it arrives, so that a list of any size fits in memory. */
async function copyItems(get, firstUrl, file, isWanted) {
  let rowCount = 0;
  let page = { '@odata.nextLink': firstUrl };
  while (page['@odata.nextLink']) {
    page = await get(page['@odata.nextLink']);
    const items = page.value.filter(isWanted);
    if (items.length > 0) await appendFile(file, items.map((item) => `${JSON.stringify(item)}\n`).join(''));
    rowCount += items.length;
  }
  return { rowCount, offset: page['@odata.deltaLink'] };
}

export async function run(task) {
  const params = { ...ADDRESSES, ...task.params };
  const missing = REQUIRED.filter((name) => !params[name]);
  if (missing.length > 0) throw new Error(`InputParams lacks ${missing.join(', ')}`);

  const site = params.site.includes(':/') ? `${params.site}:` : params.site;
  const items = `/v1.0/sites/${site}/lists/${encodeURIComponent(params.list)}/items`;
  const everything = new URL(`${items}/delta?$expand=fields`, params.graphUrl).href;
  const file = join(task.outputDir, 'items.ndjson');
  // A list keeps no history, so a backfill takes the items whose last change was on that day, in UTC.
  const isWanted = (item) => !task.backfill || item.lastModifiedDateTime?.startsWith(task.runDate);

  const get = await connect(params, task);
  try {
    return await copyItems(get, task.offset ?? everything, file, isWanted);
  } catch (error) {
    if (error.status !== 410) throw error;
    task.logger.warn('Graph no longer knows the offset. Reading the whole list again.');
    await rm(file, { force: true });
    return copyItems(get, everything, file, isWanted);
  }
}
