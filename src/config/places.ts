import type { HubSettings, Place } from '../core/model/settings.js';
import { isLoopback } from '../core/util/hosts.js';
import { decodedPath, pathProblem, trimSlashes } from '../core/util/paths.js';
import { isGuid } from '../core/util/text.js';
import { mapping, strictMapping } from './section.js';
import { InvalidValueError, localPath, quote, scalar, secretName, text, type ValueType } from './valueTypes.js';

export const withoutLakehouseSuffix = (item: string): string => item.replace(/\.Lakehouse$/i, '');

export const containerName = scalar('container name', (value) => {
  const name = trimSlashes(value).toLowerCase();
  if (/^[a-z0-9$][a-z0-9_.-]{0,62}$/.test(name)) return name;
  const hint = name.includes('/') ? 'The folder goes in SourceFolder.' : 'Use letters, digits and hyphens.';
  throw new InvalidValueError(`${quote(value)} is not a container's name. ${hint}`);
});

/** Validates a folder inside a store, and removes leading and trailing slashes. */
export function innerFolder(value: string): string {
  const problem = pathProblem(value);
  if (problem) throw new InvalidValueError(`${quote(value)} is refused: ${problem}. Write it as in exports/daily.`);
  return trimSlashes(value);
}

export function httpsUrl(value: string): URL {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url) throw new InvalidValueError('This is not a valid address.');
  if (url.username || url.password || url.search) {
    throw new InvalidValueError(
      'An address cannot have a password or query. It is accessed with an Entra identity. To use a key, name a secret.',
    );
  }
  if (url.protocol !== 'https:') throw new InvalidValueError('An Entra token is only sent to an https:// address.');
  return url;
}

const blobHost = (host: string) => host.replace(/([.-])dfs\./, '$1blob.');

/** An emulator has the account name in the path. Azure has it in the host name. */
export function splitAccount(url: URL): { url: string; account: string; rest: string[] } {
  const segments = url.pathname.split('/').filter(Boolean);
  if (!isLoopback(url.hostname)) {
    return { url: `https://${blobHost(url.host)}`, account: url.hostname.split('.')[0] ?? '', rest: segments };
  }
  const [account = '', ...rest] = segments;
  return { url: `${url.origin}/${account}`, account, rest };
}

export const storageAccount = scalar('account name or URL', (value) => {
  if (value.includes('://')) return splitAccount(httpsUrl(value));
  const account = value.toLowerCase();
  if (!/^[a-z0-9][a-z0-9-]{2,62}$/.test(account))
    throw new InvalidValueError("This takes a storage account's name or its URL.");
  return { url: `https://${account}.blob.core.windows.net`, account };
});

export const vault = scalar('vault name or URL', (value) => {
  if (value.includes('://')) return httpsUrl(value).origin;
  if (/^[a-z0-9-]+(\.[a-z0-9-]+)+$/i.test(value)) return `https://${value.toLowerCase()}`;
  if (/^[a-z0-9-]{1,63}$/i.test(value)) return `https://${value.toLowerCase()}.vault.azure.net`;
  throw new InvalidValueError("This takes a vault's name or its URL.");
});

function checkOneLakeNames(workspace: string, item: string): void {
  if (isGuid(workspace) !== isGuid(withoutLakehouseSuffix(item)))
    throw new InvalidValueError(
      'OneLake takes two names or two GUIDs for the workspace and the lakehouse, and not one of each.',
    );
  if (isGuid(workspace) && !isGuid(item)) throw new InvalidValueError('A GUID has no ending. Remove .Lakehouse.');
  if (!isGuid(item) && withoutLakehouseSuffix(item) === item)
    throw new InvalidValueError(
      `The item must be a lakehouse, with that type after its name, as in ${item.replace(/\.\w+$/, '')}.Lakehouse.`,
    );
}

function addressedPlace(address: string): Place {
  const [, container, hostAndPath] = /^abfss:\/\/([^@/]+)@(.+)$/is.exec(address) ?? [];
  if (!container && !/^https?:/i.test(address)) {
    throw new InvalidValueError('Write abfss://CONTAINER@HOST/PATH, https://HOST/CONTAINER/PATH or a local folder.');
  }
  // Validate before `URL` resolves any ".." segments.
  innerFolder(address.replace(/^\w+:\/\//, '').replace(/%2e/gi, '.'));
  if (address.includes('#')) throw new InvalidValueError('A "#" ends an address. Write it as %23.');
  const { url, rest } = splitAccount(httpsUrl(hostAndPath ? `https://${hostAndPath}` : address));
  const [name, ...folders] = [...(container ? [container] : []), ...rest].map(decodedPath);
  if (name === undefined) throw new InvalidValueError('The address names no container. Add it after the host.');
  const oneLake = /\.fabric\.microsoft\.com$/.test(url);
  if (oneLake && folders.length === 0)
    throw new InvalidValueError('The address names no lakehouse. End it in /NAME.Lakehouse.');
  if (oneLake && folders.length > 1) {
    throw new InvalidValueError(
      'Landfall adds Files/ to this address itself. End it at the lakehouse, and use BronzeFolder.',
    );
  }
  const prefix = innerFolder(folders.join('/'));
  if (oneLake) checkOneLakeNames(name, prefix);
  return { kind: 'blob', access: { url }, container: oneLake ? name : name.toLowerCase(), prefix, oneLake };
}

const secretPlace = mapping(
  {
    Secret: { type: secretName, meaning: 'The secret that holds the connection string, or a SAS URL.' },
    Container: { type: containerName, meaning: 'The container.' },
    Folder: { type: scalar('folder', innerFolder), meaning: 'A folder in the container.', otherwise: 'the root' },
  },
  ({ Secret: secret, Container: container, Folder: prefix = '' }): Place => {
    if (secret === undefined || container === undefined) throw new InvalidValueError('Set both Secret and Container.');
    return { kind: 'blob', access: { secret }, container, prefix, oneLake: false };
  },
);

export const place: ValueType<Place | undefined> = {
  name: 'folder, address or mapping',
  keys: secretPlace.keys,
  schema: { anyOf: [{ type: 'string' }, secretPlace.schema] },
  parse(node, diagnostics) {
    if (node.kind !== 'text') return secretPlace.parse(node, diagnostics);
    if (/^\s*[a-z][a-z0-9+]+:\/\//i.test(node.text)) return addressedPlace(node.text.trim());
    return { kind: 'folder', path: localPath.parse(node, diagnostics) };
  },
};

const namespace = scalar('host name', (value) => {
  const host = value.replace(/^(sb|https):\/\//i, '').replace(/(:443)?\/?$/, '');
  if (!/^[a-z0-9.-]+(:\d+)?$/i.test(host)) throw new InvalidValueError('Write it as NAME.servicebus.windows.net.');
  return host.includes('.') || host.includes(':') ? host : `${host}.servicebus.windows.net`;
});

export const eventHub = strictMapping(
  {
    Namespace: { type: namespace, meaning: 'The Event Hubs namespace, accessed with an Entra identity.' },
    Name: { type: text, meaning: 'The name of the event hub.' },
    Secret: {
      type: secretName,
      insteadOf: 'Namespace',
      meaning: 'The secret that holds a connection string, instead of `Namespace` and `Name`.',
    },
    ConsumerGroup: { type: text, default: '$Default', meaning: 'Replicas in the same consumer group share the work.' },
  },
  ({ Namespace, Name: name, Secret: secret, ConsumerGroup: consumerGroup }): HubSettings => {
    if (secret !== undefined) return { secret, name, consumerGroup };
    if (Namespace === undefined || name === undefined)
      throw new InvalidValueError('Set Namespace and Name, or Secret.');
    return { namespace: Namespace, name, consumerGroup };
  },
);
