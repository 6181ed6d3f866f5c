import type { ObjectSettings } from '../core/model/settings.js';
import type { ObjectDraft } from './objectDraft.js';
import { innerFolder } from './places.js';

type Server = Pick<ObjectSettings, 'address' | 'server'>;

const SSH_PORT = 22;

function sftpServer(draft: ObjectDraft, folder: string): Server {
  draft.require('Host', "An sftp connection needs the server's name.", 'connection');
  draft.require('User', 'An sftp connection needs a user name.', 'connection');
  draft.require('Secret', 'Name the secret that holds the password or the private key.', 'connection');
  const { Host = '', Port, User: user = '', Secret: secret = '', HostKey: fingerprints = [] } = draft.values;
  const { SourceFolder = '', ArchiveFolder } = draft.values;
  const { passphraseSecrets } = draft;
  const isAbsolute = SourceFolder.startsWith('/');
  if (!isAbsolute && ArchiveFolder?.startsWith('/'))
    draft.error(
      'ArchiveFolder',
      "SourceFolder starts at the login's folder, so write this without the first slash too.",
    );
  const host = Port === SSH_PORT ? Host : `${Host}:${Port}`;
  return {
    // As in curl's addresses, `~` is the folder in which a login starts.
    address: { container: `sftp://${user}@${host}${isAbsolute ? '' : '/~'}`, folder },
    server: { url: `sftp://${host}`, root: isAbsolute ? '/' : '', user, secret, passphraseSecrets, fingerprints },
  };
}

function s3Server(draft: ObjectDraft, folder: string): Server {
  draft.require('Bucket', 'An s3 connection needs a bucket.', 'connection');
  draft.require('Secret', 'Name the secret that holds KEY_ID:SECRET.', 'connection');
  const { Bucket: bucket = '', Region: region, Endpoint: endpoint, Secret: secret = '' } = draft.values;
  const amazon = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  // Amazon's certificate does not cover a name with dots, and other vendors may have no host name for each bucket.
  const isHostName = endpoint === undefined && /^[a-z0-9-]+$/.test(bucket);
  const url = isHostName ? `https://${bucket}.${amazon}` : `${endpoint ?? `https://${amazon}`}/${bucket}`;
  return { address: { account: endpoint, container: `s3://${bucket}`, folder }, server: { url, region, secret } };
}

const SERVERS = { sftp: sftpServer, s3: s3Server };

export type ServerType = keyof typeof SERVERS;

export const isServerType = (type: string | undefined): type is ServerType => Object.hasOwn(SERVERS, type ?? '');

export function resolveServer(draft: ObjectDraft, type: ServerType): Server {
  const folder = draft.parsed('SourceFolder', () => innerFolder(draft.values.SourceFolder ?? ''));
  return SERVERS[type](draft, folder ?? '');
}

export function requireHostKey(draft: ObjectDraft): void {
  const advice =
    "Ask the supplier for the server's SHA256:… fingerprint. landfall doctor prints the one that it is offered.";
  if (draft.values.ConnectionType !== 'sftp') return;
  draft.require('HostKey', advice, 'connection');
  if (draft.values.HostKey?.length === 0) draft.error('HostKey', `It is missing. ${advice}`);
}
