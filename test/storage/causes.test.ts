import { createServer } from 'node:http';
import { inspect } from 'node:util';
import { ContainerClient } from '@azure/storage-blob';
import { expect, it } from 'vitest';
import { causeOf, LandfallError } from '../../src/core/util/errors.js';
import { StoreSource } from '../../src/effects/source.js';
import { BlobStore } from '../../src/storage/blobStore.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { Secrets } from '../../src/storage/secrets.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { Stores } from '../../src/storage/stores.js';
import { withTimeout } from '../../src/timeout.js';
import { listening, LOOPBACK } from '../standins/loopback.js';
import { forThisTest } from '../support/azure.js';
import { makeProject } from '../support/project.js';

const failureOf = (work: Promise<unknown>) => work.catch((error) => error);
const noCredential = () => Promise.reject(new Error('not needed'));
const sourceIn = (store) => new StoreSource({}, store, 'in');

async function refusing(status: number, code: string) {
  let requests = 0;
  const server = createServer((_, response) =>
    response.writeHead(status, { 'x-ms-error-code': code, 'x-ms-request-id': `r-${++requests}` }).end(),
  );
  const { port } = await forThisTest(listening(server.listen(LOOPBACK)));
  const client = new ContainerClient(`http://127.0.0.1:${port}/account/c?sig=s3cret`);
  return new BlobStore({ name: 'c', client: async () => client, forgetCredentials() {}, createIfMissing: false });
}

it.each([
  [403, 'AuthorizationFailure'],
  [403, 'AuthenticationFailed'],
  [404, 'ContainerNotFound'],
])('gives %i %s as the cause of every request, and keeps nothing of the request', async (status, code) => {
  const store = await refusing(status, code);
  const errors = await Promise.all(
    [
      store.list('in'),
      store.put('a', Buffer.from('x')),
      sourceIn(store).lookUp(['a']),
      sourceIn(store).hash({ name: 'a', etag: 'e', size: 1 }),
      new StoredLedger(store, 'ledger/c/a', 'me').catchUp(),
    ].map(failureOf),
  );
  expect(errors.map(causeOf)).toEqual(Array(5).fill(`${status} ${code}`));
  expect(inspect(errors, { depth: Infinity, showHidden: true })).not.toContain('s3cret');
});

it.each([
  [undefined, 'secret_missing'],
  ['s3cret', 'secret_invalid'],
  ['https://127.0.0.1/account/c?se=2020-01-01&sig=s3cret', 'sas_expired'],
])('names what is wrong with the secret %s', async (value, cause) => {
  const secrets = value ? { read: async () => value, forget() {} } : new Secrets(undefined, noCredential);
  const store = new BlobStore(new Stores(secrets, noCredential).container({ secret: 'unset' }, 'c', false));
  expect(causeOf(await failureOf(sourceIn(store).lookUp(['a'])))).toBe(cause);
});

it('tells the faults of a folder and of a ledger apart', async () => {
  const { cwd, path } = makeProject('', {
    'damaged/0000000001.json': '{',
    'later/0000000001.json': '{ "format": 99 }',
  });
  const store = new FolderStore(cwd);
  const errors = [
    sourceIn(new FolderStore(path('gone'), true)).lookUp(['a']),
    store.put('damaged', Buffer.from('x')),
    store.list('../other'),
    new StoredLedger(store, 'damaged', 'me').catchUp(),
    new StoredLedger(store, 'later', 'me').catchUp(),
    withTimeout(1, new Promise(() => undefined)),
  ].map(failureOf);
  expect((await Promise.all(errors)).map(causeOf)).toEqual([
    'folder_missing',
    'EISDIR',
    'bad_name',
    'ledger_damaged',
    'ledger_too_new',
    'timed_out',
  ]);
});

it.each([
  [{ statusCode: 429, code: 'Throttled', request: { key: 's3cret' } }, '429 Throttled'],
  [{ statusCode: 500, code: '0b1e4a52-7f0c-4c59-a3c1-1d5b0e7f9a11' }, '500'],
  [{ code: { toString: () => 's3cret' } }, undefined],
  [{ code: 'EACCES', cause: 'AccountKey=s3cret' }, 'EACCES'],
  [{ cause: new AggregateError([new Error('a'), Object.assign(new Error('b'), { code: 'ETIMEDOUT' })]) }, 'ETIMEDOUT'],
])('keeps only the code of the error %o', (fields, cause) => {
  const error = new LandfallError('It failed.', { cause: Object.assign(new Error('s3cret'), fields) });
  expect(error.cause).toBe(cause);
  expect(inspect(error, { showHidden: true })).not.toContain('s3cret');
});
