import type { BlobServiceClient, ContainerClient } from '@azure/storage-blob';
import type { FileStore, SecretReader } from '../core/model/ports.js';
import type { AccountAccess, Place } from '../core/model/settings.js';
import { LandfallError } from '../core/util/errors.js';
import { BlobStore, type BlobContainer } from './blobStore.js';
import { FolderStore } from './folderStore.js';
import type { CredentialSource } from './identity.js';
import { PromiseCache } from './promiseCache.js';

/** Few and quick: a failed check is retried with its own back-off, and occupies a slot while the SDK waits. */
const CLIENT_OPTIONS = { retryOptions: { maxTries: 3, retryDelayInMs: 300, maxRetryDelayInMs: 2000 } };

const keyOf = (access: AccountAccess): string => ('secret' in access ? `secret:${access.secret}` : access.url);

/** Opens the store behind a place. Nothing is loaded, read or connected until the store is used. */
export class Stores {
  private readonly accounts = new PromiseCache<BlobServiceClient>();

  constructor(
    private readonly secrets: SecretReader,
    private readonly credential: CredentialSource,
  ) {}

  /** `State` or `Bronze`. The first write creates it, except in OneLake, where the container is a workspace. */
  own(place: Place): FileStore {
    if (place.kind === 'folder') return new FolderStore(place.path);
    return new BlobStore(this.container(place.access, place.container, !place.oneLake), place.prefix);
  }

  container(access: AccountAccess, name: string, createIfMissing: boolean): BlobContainer {
    const clients = new WeakMap<BlobServiceClient, ContainerClient>();
    return {
      name,
      createIfMissing,
      client: async () => {
        const account = await this.accounts.get(keyOf(access), () => this.connect(access));
        const client = clients.get(account) ?? account.getContainerClient(name);
        clients.set(account, client);
        return client;
      },
      forgetCredentials: () => {
        this.accounts.forget(keyOf(access));
        if ('secret' in access) this.secrets.forget(access.secret);
      },
    };
  }

  private async connect(access: AccountAccess): Promise<BlobServiceClient> {
    const sdk = await import('@azure/storage-blob');
    if ('url' in access) return new sdk.BlobServiceClient(access.url, await this.credential(), CLIENT_OPTIONS);
    const connectionString = await this.secrets.read(access.secret);
    try {
      return sdk.BlobServiceClient.fromConnectionString(connectionString, CLIENT_OPTIONS);
    } catch {
      // The SDK's own message may quote the secret.
      this.secrets.forget(access.secret);
      throw new LandfallError(`the secret "${access.secret}" does not hold a storage connection string`);
    }
  }
}
