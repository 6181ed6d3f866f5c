import aws4 from 'aws4';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listening, LOOPBACK } from '../standins/loopback.js';

const START_MS = 50_000;

async function freePorts(count: number): Promise<number[]> {
  const servers = await Promise.all(Array.from({ length: count }, () => listening(createServer().listen(LOOPBACK))));
  for (const { stop } of servers) await stop();
  return servers.map(({ port }) => port);
}

/** Runs a program in a process group of its own, and returns once `isReady` says so of its output. */
async function startProgram([program, ...args]: string[], cwd: string, isReady: (output: string) => unknown) {
  const env = { PATH: process.env.PATH, HOME: cwd, AWS_EC2_METADATA_DISABLED: 'true' };
  const child = spawn(program!, args, { cwd, env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] });
  await once(child, 'spawn');
  let output = '';
  child.stderr.on('data', (text) => (output = (output + text).slice(-100_000)));
  const exited = once(child, 'exit');
  const kill = () => void (child.exitCode === null && process.kill(-child.pid!, 'SIGKILL'));
  process.once('exit', kill);
  const stop = async () => void (process.off('exit', kill), kill(), await exited);
  for (const endMs = Date.now() + START_MS; !(await isReady(output)); await sleep(100)) {
    if (child.exitCode === null && Date.now() < endMs) continue;
    await stop();
    throw new Error(`${program} did not start: ${output.slice(-2000)}`);
  }
  return { stop, log: () => output };
}

/** As root, sshd needs an account of its own. So it runs as nobody, who keeps the right to use the test's files. */
const UNPRIVILEGED =
  'setpriv --reuid=nobody --regid=nogroup --clear-groups --inh-caps=+dac_override --ambient-caps=+dac_override';

/** Debian's OpenSSH server, with its configuration and keys in `folder`. A login starts in `root`. */
export async function startOpenSsh(folder: string) {
  const [port] = await freePorts(1);
  const [root, isRoot] = [join(folder, 'home'), process.getuid?.() === 0];
  mkdirSync(root);
  const newKey = (name: string, ...options: string[]) => {
    const path = join(folder, name);
    execFileSync('ssh-keygen', ['-q', '-N', '', ...options, '-f', path]);
    const fingerprint = execFileSync('ssh-keygen', ['-l', '-f', `${path}.pub`], { encoding: 'utf8' }).split(' ')[1]!;
    return { path, fingerprint, text: readFileSync(path, 'utf8') };
  };
  const hostKeys = ['ed25519', 'rsa'].map((type) => newKey(`host-${type}`, '-t', type));
  const authorize = (name: string, ...options: string[]) => {
    const key = newKey(name, ...options);
    writeFileSync(join(folder, 'authorized'), readFileSync(`${key.path}.pub`), { flag: 'a' });
    return key;
  };
  const key = authorize('user', '-t', 'ed25519');
  const settings = [
    `ListenAddress ${LOOPBACK.host}:${port}`,
    ...hostKeys.map(({ path }) => `HostKey ${path}`),
    `AuthorizedKeysFile ${join(folder, 'authorized')}`,
    'AuthenticationMethods publickey',
    'PidFile none',
    'StrictModes no',
    'DisableForwarding yes',
    // rclone opens a connection for each transfer.
    'MaxStartups 200',
    'Subsystem sftp internal-sftp',
    `ForceCommand internal-sftp -d ${root}`,
  ];
  writeFileSync(join(folder, 'sshd_config'), settings.join('\n'));
  const command = [...(isRoot ? UNPRIVILEGED.split(' ') : []), 'sshd', '-D', '-e', '-f', join(folder, 'sshd_config')];
  const running = await startProgram(command, folder, (output) => output.includes('Server listening'));
  const [User, HostKey] = [isRoot ? 'nobody' : userInfo().username, hostKeys[0]!.fingerprint];
  const connection = { ConnectionType: 'sftp', Host: LOOPBACK.host, Port: port!, User, HostKey };
  return { ...running, connection, secret: key.text, key, root, hostKeys, authorize, newKey };
}

/** SeaweedFS with its S3 gateway, its data in `folder`, every port on loopback and no telemetry. */
export async function startSeaweed(folder: string) {
  const key = { accessKeyId: 'AKIDSEAWEED', secretAccessKey: 'sea/weed+secret' };
  const credentials = [{ accessKey: key.accessKeyId, secretKey: key.secretAccessKey }];
  const identities = [{ name: 'test', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(names.length);
  const flags = {
    ...Object.fromEntries(names.map((name, index) => [name, ports[index]])),
    ...Object.fromEntries(['ip', 'ip.bind', 's3.ip.bind'].map((name) => [name, LOOPBACK.host])),
    dir: folder,
    s3: true,
    's3.config': 's3.json',
    's3.port.iceberg': 0,
    's3.localSocket': join(folder, 's3.sock'),
    'filer.localSocket': join(folder, 'filer.sock'),
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 1000,
    'volume.max': 1000,
  };
  const host = `${LOOPBACK.host}:${ports[0]}`;
  const put = async (path: string, body: string | Buffer = '') => {
    const { headers } = aws4.sign(
      { service: 's3', method: 'PUT', host, path, body, headers: { 'Content-Type': 'text/csv' } },
      key,
    );
    const answer = await fetch(`http://${host}${path}`, {
      method: 'PUT',
      body,
      headers: headers as Record<string, string>,
    });
    if (!answer.ok && answer.status !== 409) throw new Error(await answer.text());
  };
  const command = [
    'weed',
    '-logtostderr',
    'server',
    ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`),
  ];
  const isReady = () =>
    put('/ready')
      .then(() => put('/ready/a', 'a'))
      .then(
        () => true,
        () => false,
      );
  const running = await startProgram(command, folder, isReady);
  let buckets = 0;
  return {
    ...running,
    key,
    async newBucket() {
      const Bucket = `inbox-${++buckets}`;
      await put(`/${Bucket}`);
      return {
        connection: { ConnectionType: 's3', Endpoint: `http://${host}`, Bucket },
        secret: `${key.accessKeyId}:${key.secretAccessKey}`,
        put: (name: string, body: string | Buffer) =>
          put(`/${Bucket}/${name.split('/').map(encodeURIComponent).join('/')}`, body),
      };
    },
  };
}
