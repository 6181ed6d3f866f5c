import { createHash } from 'node:crypto';
import { Socket } from 'node:net';
import type { AnyAuthMethod, AuthenticationType, ParsedKey, ServerHostKeyAlgorithm, SFTPWrapper } from 'ssh2';
import type { SecretReader } from '../../core/model/secrets.js';
import type { ServerAccess } from '../../core/model/settings.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import { SECOND_MS } from '../../core/util/time.js';
import { withTimeout } from '../../timeout.js';

/** Less than `doctor` waits, so that it can show this failure and not its own. */
const LOGIN_TIMEOUT_MS = 14 * SECOND_MS;
const MAX_HOST_KEYS = 4;
const LOOKS_LIKE_KEY = /---- ?BEGIN |^PuTTY-User-Key-File|^(ssh|ecdsa)-\S+ AAAA/;

/** A password or a private key. */
export type Credential = string | ParsedKey;

export interface Connection {
  socket: Socket;
  sftp: SFTPWrapper;
  fingerprint: string;
}

const library = async () => (await import('ssh2')).default;

/** The Azure portal turns the line breaks of a secret into spaces, and a file of variables may spell them `\n`. */
const withLineBreaks = (key: string) =>
  key.replaceAll('\\n', '\n').replace(/(?<=KEY-----) .* (?=-----END)/, (body) => body.replace(/ +/g, '\n'));

/** What looks like a key is never sent as a password. */
export async function readCredential(access: ServerAccess, secrets: SecretReader): Promise<Credential> {
  const value = await secrets.read(access.secret);
  if (!LOOKS_LIKE_KEY.test(value)) return value;
  const { parseKey } = (await library()).utils;
  const text = withLineBreaks(value);
  let key = parseKey(text);
  const isEncrypted = key instanceof Error && /passphrase/i.test(key.message);
  for (const name of isEncrypted ? (access.passphraseSecrets ?? []) : [])
    if (key instanceof Error) key = parseKey(text, await secrets.read(name));
  if (!(key instanceof Error) && key.isPrivateKey()) return key;
  const [why, cause] = isEncrypted
    ? ['is encrypted, and the passphrase is missing or wrong', 'passphrase_wrong']
    : ['is not a private key in a format that Landfall reads', 'secret_invalid'];
  throw new LandfallError(`the key in the secret "${access.secret}" ${why}`, { cause });
}

/** The ways to log in, in the order of OpenSSH's client. `onUse` is called when the server gets the credential. */
function methodsFor(username: string, credential: Credential, onUse: () => void, giveUp: (error: Error) => void) {
  let isUsed = false;
  const use = () => {
    isUsed = true;
    onUse();
  };
  const methods: AnyAuthMethod[] = [{ type: 'none', username }];
  if (typeof credential !== 'string') methods.push({ type: 'publickey', username, key: credential });
  else {
    methods.push({
      type: 'keyboard-interactive',
      username,
      prompt(_name, _instructions, _language, prompts, answer) {
        if (isUsed) {
          giveUp(new Error('it asked for another password or a code'));
          return;
        }
        const answers = prompts.map(({ echo, prompt }) => (!echo || /password/i.test(prompt) ? credential : ''));
        if (answers.includes(credential)) use();
        answer(answers);
      },
    });
    methods.push({ type: 'password', username, password: credential });
  }
  return (allowed: AuthenticationType[] | null): AnyAuthMethod | false => {
    const isAllowed = ({ type }: AnyAuthMethod) => !allowed?.some(Boolean) || allowed.includes(type);
    // A wrong password that is sent in two ways counts twice towards a lock-out.
    const method = isUsed ? undefined : methods.find(isAllowed);
    if (!method) return false;
    methods.splice(methods.indexOf(method), 1);
    if (method.type === 'password' || method.type === 'publickey') use();
    return method;
  };
}

/** The fingerprints that the server has offered and that are not trusted, by the algorithms that use each key. */
type Untrusted = Map<string, ServerHostKeyAlgorithm[]>;

async function connect(access: ServerAccess, credential: Credential, untrusted: Untrusted): Promise<Connection> {
  const { Client, utils } = await library();
  const { host, hostname, port } = new URL(access.url);
  const { user = '', fingerprints = [] } = access;
  const [client, socket] = [new Client(), new Socket().setNoDelay()];
  let fingerprint = '';
  let stage = 'connecting' as 'connecting' | 'logging in' | 'logged in';

  const hostVerifier = (key: Buffer) => {
    fingerprint = `SHA256:${createHash('sha256').update(key).digest('base64').replace('=', '')}`;
    if (fingerprints.includes(fingerprint)) {
      untrusted.clear();
      return true;
    }
    const { type } = utils.parseKey(key) as { type: ServerHostKeyAlgorithm };
    untrusted.set(fingerprint, type === 'ssh-rsa' ? [type, 'rsa-sha2-256', 'rsa-sha2-512'] : [type]);
    return false;
  };
  const opened = new Promise<SFTPWrapper>((resolve, reject) => {
    client.on('error', (error) => {
      socket.destroy();
      reject(error);
    });
    client.on('close', () => reject(new Error('the server closed the connection')));
    client.on('change password', () => reject(new Error('the password has expired')));
    client.on('ready', () => {
      stage = 'logged in';
      client.sftp((error, sftp) => (error ? reject(error) : resolve(sftp)));
    });
    client.connect({
      sock: socket.connect({ host: hostname.replace(/[[\]]/g, ''), port: Number(port || 22) }),
      username: user,
      hostVerifier,
      algorithms: { serverHostKey: { append: [], prepend: [], remove: [...untrusted.values()].flat() } },
      authHandler: methodsFor(user, credential, () => (stage = 'logging in'), reject),
      readyTimeout: 0,
    });
  });
  try {
    return { socket, sftp: await withTimeout(LOGIN_TIMEOUT_MS, opened), fingerprint };
  } catch (error) {
    socket.destroy();
    const isRejected = (error as { level?: string }).level === 'client-authentication';
    if (stage !== 'logging in' && !isRejected) {
      const what = stage === 'logged in' ? 'start SFTP on' : 'connect to';
      throw new LandfallError(`cannot ${what} ${host}: ${describeError(error)}`, { cause: error });
    }
    // Some servers refuse a login by hanging up.
    const what = `${typeof credential === 'string' ? 'password' : 'key'} in the secret "${access.secret}"`;
    const detail = isRejected ? '' : ` (${describeError(error)})`;
    throw new LandfallError(`${host} refused the login of ${user} with the ${what}${detail}`, {
      cause: 'login_refused',
    });
  }
}

/** A server has a key of each kind, and its owner may have published any one. So each is looked at before giving up. */
export async function logIn(access: ServerAccess, credential: Credential): Promise<Connection> {
  const untrusted: Untrusted = new Map();
  for (;;) {
    const known = untrusted.size;
    try {
      return await connect(access, credential, untrusted);
    } catch (error) {
      if (untrusted.size > known && untrusted.size < MAX_HOST_KEYS) continue;
      if (untrusted.size === 0) throw error;
      const offered = [...untrusted].map(([fingerprint, [type]]) => `${fingerprint} (${type})`).join(', ');
      throw new LandfallError(`the server's host key is not in HostKey. It offers ${offered}`, {
        cause: 'host_key_unknown',
      });
    }
  }
}
