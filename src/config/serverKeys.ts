import { isIPv6 } from 'node:net';
import { isLoopback } from '../core/util/hosts.js';
import { InvalidValueError, listOf, number, scalar, secretName, text, type Settings } from './valueTypes.js';

// No message quotes a value: an address may have been pasted with its password.

const matching = (name: string, pattern: RegExp, advice: string) =>
  scalar(name, (value) => {
    if (pattern.test(value)) return value;
    throw new InvalidValueError(advice);
  });

const host = scalar('host name', (value) => {
  const name = isIPv6(value) ? `[${value}]` : value.toLowerCase();
  if (/^([\w.-]+|\[[\w:.]+\])$/.test(name) && URL.canParse(`sftp://${name}`)) return name;
  throw new InvalidValueError(
    'Write only the name or address, as in sftp.example.com. The rest goes in Port and User.',
  );
});

const fingerprint = scalar('fingerprint', (value) => {
  const hash = /^SHA256:([a-z0-9+/]{43})=?$/i.exec(value)?.[1];
  if (hash) return `SHA256:${hash}`;
  throw new InvalidValueError('Write SHA256: and the 43 characters after it, as ssh-keygen -l -f KEY prints them.');
});

const endpoint = scalar('URL', (value) => {
  const address = value.includes('://') ? value : `https://${value}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || url.username || url.password || url.search)
    throw new InvalidValueError('Write it as https://HOST, with no password or query. The key goes in a secret.');
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && isLoopback(url.hostname)))
    throw new InvalidValueError('It must be an https:// address, unless it is on this machine.');
  return url.origin + url.pathname.replace(/\/+$/, '');
});

export const SERVER_KEYS = {
  Host: { type: host, meaning: "sftp: the server's name or address." },
  Port: { type: number({ min: 1, max: 65_535, integer: true }), default: '22', meaning: "sftp: the server's port." },
  User: { type: text, meaning: 'sftp: the user name.' },
  HostKey: {
    type: listOf(fingerprint),
    meaning: "sftp: the `SHA256:…` fingerprint of the server's key. It is required, and `doctor` prints it.",
  },
  Secret: {
    type: secretName,
    meaning: 'sftp: the secret that holds the password or the private key. s3: the secret that holds `KEY_ID:SECRET`.',
  },
  PassphraseSecret: { type: listOf(secretName), meaning: 'The secret that holds the passphrase of a private key.' },
  Bucket: {
    type: matching(
      'bucket name',
      /^\w[\w.-]{0,254}$/,
      "Write only the bucket's name. The folder goes in SourceFolder.",
    ),
    meaning: 's3: the bucket.',
  },
  Region: {
    type: matching('region', /^[\w-]{1,63}$/, "Write the region's code, as in eu-west-1."),
    default: 'us-east-1',
    meaning: "s3: the bucket's region.",
  },
  Endpoint: { type: endpoint, otherwise: 'Amazon S3', meaning: "s3: another vendor's address, without the bucket." },
} satisfies Settings;
