import { isLoopback } from '../core/util/hosts.js';
import { LandfallError } from '../core/util/errors.js';

interface ClientMakers<Client> {
  fromConnectionString: (text: string) => Client;
  /** Takes the address of the account's service, with the signature. */
  fromSasUrl: (url: string) => Client;
}

/** The service's address, and the container or queue that the SAS URL is for, if it names one. */
function splitSasUrl(url: URL): { service: string; name?: string } {
  const segments = url.pathname.split('/').filter(Boolean);
  // An emulator has the account in the path.
  const account = isLoopback(url.hostname) ? `/${segments.shift() ?? ''}` : '';
  return { service: `${url.origin.replace('.dfs.', '.blob.')}${account}${url.search}`, name: segments[0] };
}

/** The client of a storage service, for the container or queue `name`. No error quotes the secret's value. */
export function clientFromSecret<Client>(
  secret: string,
  value: string,
  name: string,
  makers: ClientMakers<Client>,
): Client {
  const refuse = (why: string, cause = 'secret_invalid') =>
    new LandfallError(`the secret "${secret}" ${why}`, { cause });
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
    return makers.fromSasUrl(sas.service);
  }
  try {
    return makers.fromConnectionString(value);
  } catch {
    throw refuse('does not hold a storage connection string or a SAS URL');
  }
}
