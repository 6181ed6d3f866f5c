import type { Checkpoint, CheckpointStore, PartitionOwnership } from '@azure/event-hubs';
import type { ContainerClient } from '@azure/storage-blob';
import type { FileStore } from '../../../core/model/ports.js';
import { joinPath } from '../../../core/util/paths.js';
import { parseJson } from '../../../core/util/text.js';
import { serviceCodeOf } from '../../../storage/azureErrors.js';
import type { BlobContainer } from '../../../storage/blobStore.js';
import { readIfThere } from '../../../storage/bytes.js';

const CHECKPOINT_FORMAT = 1;

type Kind = 'checkpoints' | 'owners';
type HubAddress = [namespace: string, hub: string, consumerGroup: string];

const folderOf = (kind: Kind, ...address: HubAddress): string =>
  `${kind}/${address.map((part) => part.toLowerCase().replace(/[^\w.$-]/g, '_')).join('/')}`;

/** Checkpoints and owners as files, one of each for a partition. */
export class FileCheckpoints implements CheckpointStore {
  constructor(private readonly store: FileStore) {}

  listOwnership(...address: HubAddress): Promise<PartitionOwnership[]> {
    return this.readAll('owners', address);
  }

  /** Two processes can both win a claim. The hub then lets only the later one read. */
  async claimOwnership(claims: PartitionOwnership[]): Promise<PartitionOwnership[]> {
    for (const claim of claims) await this.write('owners', { ...claim, lastModifiedTimeInMs: Date.now() });
    return claims;
  }

  updateCheckpoint(checkpoint: Checkpoint): Promise<void> {
    return this.write('checkpoints', checkpoint);
  }

  listCheckpoints(...address: HubAddress): Promise<Checkpoint[]> {
    return this.readAll('checkpoints', address);
  }

  private write(kind: Kind, record: Checkpoint | PartitionOwnership): Promise<void> {
    const folder = folderOf(kind, record.fullyQualifiedNamespace, record.eventHubName, record.consumerGroup);
    const bytes = Buffer.from(JSON.stringify({ format: CHECKPOINT_FORMAT, ...record }));
    return this.store.put(`${folder}/${record.partitionId}.json`, bytes);
  }

  private async readAll<T>(kind: Kind, [namespace, hub, consumerGroup]: HubAddress): Promise<T[]> {
    const folder = folderOf(kind, namespace, hub, consumerGroup);
    const records: T[] = [];
    for (const { name } of (await this.store.list(folder)).files) {
      const bytes = await readIfThere(this.store, `${folder}/${name}`);
      const stored = parseJson(String(bytes)) as (T & { format: unknown }) | undefined;
      // Without one that is damaged the partition is claimed, or read from its start, which is always safe.
      if (stored?.format === CHECKPOINT_FORMAT) records.push(stored);
    }
    return records;
  }
}

/** The SDK's store has no setting for a folder. These are the two methods that it calls. */
const inFolder = (client: ContainerClient, folder: string) =>
  Object.assign(Object.create(client) as ContainerClient, {
    listBlobsFlat: (options) => client.listBlobsFlat({ ...options, prefix: joinPath(folder, options?.prefix ?? '') }),
    getBlobClient: (name) => client.getBlobClient(joinPath(folder, name)),
  } satisfies Partial<ContainerClient>);

/** The SDK's own store, through which replicas divide the partitions. */
export async function blobCheckpoints(container: BlobContainer, folder: string): Promise<CheckpointStore> {
  const { BlobCheckpointStore } = await import('@azure/eventhubs-checkpointstore-blob');
  const client = await container.client();
  // Listing first works with a key that may write blobs but not create containers.
  await client
    .listBlobsFlat()
    .byPage({ maxPageSize: 1 })
    .next()
    .catch((error: unknown) => {
      if (serviceCodeOf(error) !== 'ContainerNotFound') throw error;
      return client.createIfNotExists();
    });
  const atRoot = new BlobCheckpointStore(client);
  if (folder === '') return atRoot;
  const store = new BlobCheckpointStore(inFolder(client, folder));
  // The first release wrote at the container's root, whatever the folder.
  let isMigrated = false;
  const list = store.listCheckpoints.bind(store);
  store.listCheckpoints = async (...address) => {
    const own = await list(...address);
    if (isMigrated) return own;
    const earlier = (await atRoot.listCheckpoints(...address)).filter(
      (old) => !own.some(({ partitionId }) => partitionId === old.partitionId),
    );
    for (const checkpoint of earlier) await store.updateCheckpoint(checkpoint);
    isMigrated = true;
    return [...own, ...earlier];
  };
  return store;
}
