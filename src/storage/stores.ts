import type { BlobServiceClient, ContainerClient } from '@azure/storage-blob';
import type { FileStore } from '../core/model/ports.js';
import type { SecretReader } from '../core/model/secrets.js';
import type { AccountAccess, Place, ServerAccess } from '../core/model/settings.js';
import { BlobStore, type BlobContainer } from './blobStore.js';
import { FolderStore } from './folderStore.js';
import type { CredentialSource } from './identity.js';
import { openService } from './openService.js';
import { PromiseCache } from './promiseCache.js';
import { Bucket } from './s3/bucket.js';
import { S3Store } from './s3/s3Store.js';
import { SftpStore } from './sftp/sftpStore.js';

const keyOf = (access: AccountAccess): string => ('secret' in access ? `secret:${access.secret}` : access.url);

/** Opens the store behind a place. Nothing is loaded, read or connected until the store is used. */
export class Stores {
  private readonly containers = new PromiseCache<ContainerClient>();
  /** The containers of an account share its Entra token. */
  private readonly accounts = new PromiseCache<BlobServiceClient>();
  private readonly accountNames = new Map<string, string>();

  constructor(
    private readonly secrets: SecretReader,
    private readonly credential: CredentialSource,
  ) {}

  /** `State` or `Bronze`. The first write creates it, except in OneLake, where the container is a workspace. */
  own(place: Place): FileStore {
    if (place.kind === 'folder') return new FolderStore(place.path);
    return new BlobStore(this.container(place.access, place.container, !place.oneLake), place.prefix);
  }

  /** A supplier's own server, on which an object watches `folder`. */
  server(access: ServerAccess, folder: string): FileStore {
    if (access.url.startsWith('sftp:')) return new SftpStore(access, this.secrets, folder);
    return new S3Store(new Bucket(access, this.secrets));
  }

  container(access: AccountAccess, name: string, createIfMissing: boolean): BlobContainer {
    const key = `${name}@${keyOf(access)}`;
    return {
      name,
      createIfMissing,
      client: () =>
        this.containers.get(key, async () => {
          const service = await this.connect(access, name);
          this.accountNames.set(key, service.accountName);
          return service.getContainerClient(name);
        }),
      account: () => this.accountNames.get(key),
      forgetCredentials: () => {
        this.containers.forget(key);
        if ('secret' in access) this.secrets.forget(access.secret);
        else this.accounts.forget(access.url);
      },
    };
  }

  private async connect(access: AccountAccess, container: string): Promise<BlobServiceClient> {
    const { BlobServiceClient } = await import('@azure/storage-blob');
    const open = () =>
      openService(BlobServiceClient, access, container, { secrets: this.secrets, credential: this.credential });
    return 'url' in access ? this.accounts.get(access.url, open) : open();
  }
}
