import type { TokenCredential } from '@azure/identity';
import type { AccountAccess } from '../core/model/settings.js';
import { isLoopback } from '../core/util/hosts.js';
import { LandfallError } from '../core/util/errors.js';
import type { Credentials } from './identity.js';

/** Few and quick: a failed check is retried with its own back-off, and occupies a slot while the SDK waits. */
const CLIENT_OPTIONS = { retryOptions: { maxTries: 3, retryDelayInMs: 300, maxRetryDelayInMs: 2000 } };

/** What the SDKs' service clients for blobs and for queues have in common. */
interface ServiceClass<Client> {
  new (url: string, credential: TokenCredential | undefined, options: typeof CLIENT_OPTIONS): Client;
  fromConnectionString(text: string, options: typeof CLIENT_OPTIONS): Client;
}

/** The service's address, and the container or queue that the SAS URL is for, if it names one. */
function splitSasUrl(url: URL): { service: string; name?: string } {
  const segments = url.pathname.split('/').filter(Boolean);
  // An emulator has the account in the path.
  const account = isLoopback(url.hostname) ? `/${segments.shift() ?? ''}` : '';
  return { service: `${url.origin.replace('.dfs.', '.blob.')}${account}${url.search}`, name: segments[0] };
}

/** The client of a storage service, for the container or queue `name`. No error quotes the secret's value. */
export async function openService<Client>(
  Service: ServiceClass<Client>,
  access: AccountAccess,
  name: string,
  { secrets, credential }: Credentials,
): Promise<Client> {
  if ('url' in access) return new Service(access.url, await credential(), CLIENT_OPTIONS);
  const value = await secrets.read(access.secret);
  const refuse = (why: string, cause = 'secret_invalid') => {
    secrets.forget(access.secret);
    return new LandfallError(`the secret "${access.secret}" ${why}`, { cause });
  };
  // The service's own answer blames the Authorization header.
  const expiresMs = Date.parse(new URLSearchParams(value.replace(/[?;]|SharedAccessSignature=/g, '&')).get('se') ?? '');
  if (expiresMs < Date.now())
    throw refuse(`holds a SAS that expired at ${new Date(expiresMs).toISOString()}`, 'sas_expired');
  const url = /^https?:\/\//i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
  if (url?.searchParams.has('sig')) {
    if (url.protocol !== 'https:' && !isLoopback(url.hostname)) throw refuse('holds a SAS URL that is not https://');
    const sas = splitSasUrl(url);
    if (sas.name !== undefined && sas.name.toLowerCase() !== name)
      throw refuse(`holds a SAS URL for "${sas.name}", and the configuration names "${name}"`);
    return new Service(sas.service, undefined, CLIENT_OPTIONS);
  }
  try {
    return Service.fromConnectionString(value, CLIENT_OPTIONS);
  } catch {
    throw refuse('does not hold a storage connection string or a SAS URL');
  }
}
