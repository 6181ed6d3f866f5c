import { describe } from 'vitest';
import type { FileStore } from '../../src/core/model/ports.js';
import { BlobStore } from '../../src/storage/blobStore.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { MemoryStore } from '../standins/memoryStore.js';
import { startS3 } from '../standins/s3.js';
import { startSftp } from '../standins/sftp.js';
import { forThisTest, newContainer, useAzurite } from '../support/azure.js';
import { tempFolder } from '../support/project.js';
import { storeOf } from '../support/servers.js';
import { storeContract } from './contract.js';

const azurite = useAzurite();

function blobStore() {
  const { name, client } = newContainer(azurite);
  return new BlobStore({ name, client: async () => client, forgetCredentials() {}, createIfMissing: true }, 'below');
}

const STORES: [string, () => FileStore | Promise<FileStore>][] = [
  ['MemoryStore', () => new MemoryStore()],
  ['FolderStore', () => new FolderStore(`${tempFolder()}/below`)],
  ['BlobStore', blobStore],
  ['SftpStore', async () => storeOf(await forThisTest(startSftp(tempFolder())))],
  ['S3Store', async () => storeOf(await forThisTest(startS3()))],
];

describe.each(STORES)('%s', (_, open) => storeContract(open));
