import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { settingsFor } from '../support/servers.js';

const SFTP = { ConnectionType: 'sftp', Host: 'Files.Example', User: 'me', HostKey: `SHA256:${'a'.repeat(43)}=` };
const S3 = { ConnectionType: 's3', Bucket: 'inbox' };

const resolved = (connection: object) => loadConfig(settingsFor({ connection })).objects[0]!;

it.each([
  [{ SourceFolder: 'out/' }, 'sftp://me@files.example/~', ''],
  [{ SourceFolder: '/out', Port: 2222 }, 'sftp://me@files.example:2222', '/'],
  [{ SourceFolder: '/out', Host: '::1' }, 'sftp://me@[::1]', '/'],
])('places %j at %s', (settings, container, root) => {
  expect(resolved({ ...SFTP, ...settings })).toMatchObject({
    address: { container, folder: 'out' },
    server: { root, fingerprints: [`SHA256:${'a'.repeat(43)}`] },
  });
});

it.each([
  [{}, 'https://inbox.s3.us-east-1.amazonaws.com'],
  [{ Bucket: 'in.box', Region: 'eu-west-1' }, 'https://s3.eu-west-1.amazonaws.com/in.box'],
  [{ Region: 'cn-north-1' }, 'https://inbox.s3.cn-north-1.amazonaws.com.cn'],
  [{ Endpoint: 'store.example:9000/' }, 'https://store.example:9000/inbox'],
])('reaches the bucket of %j at %s', (settings, url) => {
  expect(resolved({ ...S3, ...settings }).server?.url).toBe(url);
});

it('lists a server every minute, unless it is told otherwise', () => {
  const connections = [SFTP, S3, { ...S3, ReconcileMinutes: 15 }];
  expect(connections.map((each) => resolved(each).reconcileMs)).toEqual([60_000, 60_000, 900_000]);
});

it.each([
  [{ ...SFTP, HostKey: undefined }, 'HostKey: It is missing'],
  [{ ...SFTP, HostKey: [] }, 'HostKey: It is missing'],
  [{ ...SFTP, HostKey: 'MD5:00:11' }, 'HostKey: Write SHA256:'],
  [{ ...SFTP, User: undefined }, 'User: It is missing'],
  [{ ...SFTP, Host: 'sftp://me:hunter2@files.example' }, 'Host: Write only the name'],
  [{ ...SFTP, Secret: 'hunter2!' }, 'Secret: This takes the name of a secret'],
  [{ ...SFTP, SourceFolder: 'out', ArchiveFolder: '/done' }, 'ArchiveFolder: SourceFolder starts at'],
  [{ ...S3, Secret: undefined }, 'Secret: It is missing'],
  [{ ...S3, Bucket: 's3://inbox/out' }, "Bucket: Write only the bucket's name"],
  [{ ...S3, Endpoint: 'https://me:hunter2@store.example' }, 'Endpoint: Write it as https://HOST'],
  [{ ...S3, Endpoint: 'http://store.example' }, 'Endpoint: It must be an https:// address'],
])('refuses %j', (connection, message) => {
  expect(() => resolved(connection)).toThrow(message);
  expect(() => resolved(connection)).not.toThrow('hunter2');
});
