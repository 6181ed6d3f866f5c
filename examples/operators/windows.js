// Builds a small pipeline from Landfall's operators. It needs no storage account: it only looks at the events.
// Run it with: npm run build && node examples/operators/windows.js

import { loadConfig } from 'landfall';
import { decode, filterFiles, orderFiles, quietWindow, route } from 'landfall/operators';
import { concat, delay, of } from 'rxjs';

const config = loadConfig(
  {
    Defaults: { WindowQuietSeconds: 0.2 },
    Connections: [{ ConnectionName: 'acme', ConnectionType: 'azblob', StorageAccount: 'acme', Container: 'inbox' }],
    Objects: [
      { Connection: 'acme', SourceTable: 'orders.csv' },
      { Connection: 'acme', SourceTable: 'stock', SourceFilter: '^stock_\\d+\\.csv$', SourceOrder: 'name' },
    ],
  },
  { bronzeOptional: true },
);

const created = (name) => ({
  eventType: 'Microsoft.Storage.BlobCreated',
  eventTime: new Date(),
  subject: `/blobServices/default/containers/inbox/blobs/${name}`,
  data: { api: 'PutBlob', contentLength: 100 },
});

// Replace these with your own source, such as the messages of a queue.
const events$ = concat(
  of(created('stock_10.csv'), created('notes.txt'), created('stock_9.csv'), created('stock_11.csv.part')),
  of(created('orders.csv')).pipe(delay(500)),
);

events$
  .pipe(decode(), route(config), quietWindow(), filterFiles, orderFiles)
  .subscribe(({ object, files }) => console.log(`${object.id}: ${files.map((file) => file.name).join(', ')}`));
