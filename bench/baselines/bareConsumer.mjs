// Only counts and checkpoints. It uses Landfall's checkpoint store, and does not even parse the bodies.
import { EventHubConsumerClient, earliestEventPosition } from '@azure/event-hubs';
import { FileCheckpoints } from '../../dist/streams/sources/eventHub/checkpoints.js';
import { FolderStore } from '../../dist/storage/folderStore.js';

const checkpoints = new FileCheckpoints(new FolderStore(process.argv[2]));
const client = new EventHubConsumerClient('$Default', process.env.HUB, checkpoints, {
  loadBalancingOptions: { strategy: 'greedy' },
});
const counts = new Map();
client.subscribe(
  {
    async processEvents(events, context) {
      const { partitionId } = context;
      if (!counts.has(partitionId)) console.error(`Reading partition ${partitionId}`);
      counts.set(partitionId, (counts.get(partitionId) ?? 0) + events.length);
      if (events.length > 0) await context.updateCheckpoint(events.at(-1));
    },
    async processError(error) {
      console.error(error.message);
      process.exit(1);
    },
  },
  { startPosition: earliestEventPosition, skipParsingBodyAsJson: true, maxBatchSize: 500, maxWaitTimeInSeconds: 2 },
);
