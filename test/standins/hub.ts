import rhea, { type EventContext, type Message, type Sender, type Source } from 'rhea';
import { listening, LOOPBACK } from './loopback.js';

/** Makes offsets differ from sequence numbers, to catch a client that mixes them up. */
const OFFSET_STEP = 100;
const RUNTIME_METRICS = 'com.microsoft:enable-receiver-runtime-metric';

interface Partition {
  /** By sequence number. */
  log: { body: Buffer; enqueued: Date }[];
  /** The first sequence number that is retained. */
  begin: number;
  readers: Set<Reader>;
  /** The one link with an epoch. */
  exclusive?: Sender;
}

interface Reader {
  /** rhea keeps these two counts without declaring them. */
  link: Sender & { credit: number; delivery_count: number };
  next: number;
  sent: number;
  metrics: boolean;
}

const offsetOf = (sequenceNumber: number) => String(sequenceNumber < 0 ? -1 : sequenceNumber * OFFSET_STEP);

const tailOf = ({ log }: Partition) => ({
  last_enqueued_sequence_number: log.length - 1,
  last_enqueued_offset: offsetOf(log.length - 1),
  last_enqueued_time_utc: log.at(-1)?.enqueued ?? new Date(0),
});

/** The first sequence number that a link's filter asks for. */
function startOf({ filter }: Source, { log }: Partition): number {
  const clause = String(Object.values(filter ?? {})[0]?.value);
  const [, field, inclusive, value = '-1'] = /x-opt-([\w-]+) >(=?) '(.*)'/.exec(clause) ?? [];
  if (value === '@latest') return log.length;
  if (field === 'enqueued-time') return log.findLastIndex(({ enqueued }) => enqueued.getTime() <= Number(value)) + 1;
  const position = Number(value) / (field === 'offset' ? OFFSET_STEP : 1);
  return inclusive ? Math.ceil(position) : Math.floor(position) + 1;
}

function deliver(reader: Reader, partition: Partition): void {
  const { link } = reader;
  if (!link.is_open()) partition.readers.delete(reader);
  if (!partition.readers.has(reader)) return;
  reader.next = Math.max(reader.next, partition.begin);
  // rhea deducts credit only when it writes, so queued messages are counted here.
  while (link.sendable() && reader.sent < link.delivery_count + link.credit) {
    const stored = partition.log[reader.next];
    if (!stored) return;
    link.send({
      body: rhea.message.data_section(stored.body),
      message_annotations: {
        'x-opt-sequence-number': reader.next,
        'x-opt-offset': offsetOf(reader.next),
        'x-opt-enqueued-time': stored.enqueued,
      },
      ...(reader.metrics && {
        delivery_annotations: { ...tailOf(partition), runtime_info_retrieval_time_utc: new Date() },
      }),
    });
    reader.next++;
    reader.sent++;
  }
}

/** The consumer's side of one event hub, over AMQP. */
export async function startHub({
  partitions: count = 2,
  name = 'blob-events',
  consumerGroups = undefined as string[] | undefined,
} = {}) {
  const partitions = Array.from({ length: count }, (): Partition => ({ log: [], begin: 0, readers: new Set() }));
  const epochs: (number | undefined)[] = [];
  let createdAt = new Date();
  let refusing = false;
  let turn = 0;

  function partitionAt(id: number | string): Partition {
    const partition = partitions[Number(id)];
    if (!partition) throw new RangeError(`the hub has no partition ${id}`);
    return partition;
  }

  function openLink(link: Reader['link']): void {
    const { source } = link;
    const id = /\/Partitions\/(\d+)$/.exec(source.address ?? '')?.[1];
    if (id === undefined) return link.set_source({ address: source.address });
    const group = /ConsumerGroups\/([^/]+)/.exec(source.address)?.[1] ?? '';
    if (consumerGroups && !consumerGroups.includes(group)) {
      const description = `The messaging entity '${source.address}' could not be found.`;
      return link.close({ condition: 'amqp:not-found', description });
    }
    const epoch = link.properties?.['com.microsoft:epoch'];
    epochs.push(epoch);
    const partition = partitionAt(id);
    const next = startOf(source, partition);
    if (next > partition.log.length) {
      const last = offsetOf(partition.log.length - 1);
      const description = `The supplied offset '${offsetOf(next - 1)}' is invalid. The last offset in the system is '${last}'`;
      return link.close({ condition: 'com.microsoft:argument-out-of-range', description });
    }
    if (epoch !== undefined) {
      const description = 'A new receiver with the same or a higher epoch was created.';
      if (partition.exclusive?.is_open()) partition.exclusive.close({ condition: 'amqp:link:stolen', description });
      partition.exclusive = link;
    }
    link.set_source({ address: source.address });
    const reader = { link, next, sent: 0, metrics: [link.desired_capabilities].flat().includes(RUNTIME_METRICS) };
    partition.readers.add(reader);
    link.on('sendable', () => deliver(reader, partition));
  }

  function properties({ application_properties: asked }: Message) {
    if (asked?.partition === undefined) {
      return { name, created_at: createdAt, partition_ids: partitions.map((_, index) => String(index)) };
    }
    const partition = partitionAt(asked.partition);
    const { begin, log } = partition;
    const empty = begin >= log.length;
    const first = log.length === 0 ? -1 : Math.min(begin, log.length - 1);
    return {
      name,
      partition: asked.partition,
      begin_sequence_number: first,
      is_partition_empty: empty,
      ...tailOf(partition),
    };
  }

  function reply({ connection, receiver, message }: EventContext): void {
    if (!message) return;
    const isToken = receiver?.target.address === '$cbs';
    const [code, description] =
      isToken && refusing ? [401, 'InvalidSignature: The token has an invalid signature.'] : [200, 'OK'];
    const link = connection.find_sender(
      (sender: Sender) => sender.name === message.reply_to || sender.target?.address === message.reply_to,
    );
    link?.send({
      correlation_id: message.message_id,
      application_properties: { 'status-code': code, 'status-description': description },
      body: isToken ? null : properties(message),
    });
  }

  const container = rhea.create_container();
  container.sasl_server_mechanisms.enable_anonymous();
  container.on('sender_open', ({ sender }) => openLink(sender));
  container.on('receiver_open', ({ receiver }) => receiver.set_target({ address: receiver.target.address }));
  container.on('message', reply);
  // Tests kill their clients, and rhea prints or throws what nobody listens for.
  for (const event of ['disconnected', 'connection_error', 'session_error', 'sender_error', 'receiver_error']) {
    container.on(event, () => undefined);
  }

  const options = { ...LOOPBACK, tcp_no_delay: true };
  const { port, stop } = await listening(container.listen(options));
  return {
    connectionString: `Endpoint=sb://127.0.0.1:${port};SharedAccessKeyName=listen;SharedAccessKey=loopback;UseDevelopmentEmulator=true;EntityPath=${name}`,
    /** The epoch of each link to a partition, in the order in which the links were opened. */
    epochs,
    /** Bytes and text go as they are, anything else as JSON. */
    send(body: unknown, id: number | string = turn++ % count) {
      const partition = partitionAt(id);
      const bytes = Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
      partition.log.push({ body: bytes, enqueued: new Date() });
      for (const reader of partition.readers) deliver(reader, partition);
    },
    /** The partition's open links stay open and go quiet. A new link works. */
    stall(id: number | string) {
      partitionAt(id).readers.clear();
    },
    /** As if the hub were deleted and recreated: links are closed and sequence numbers start over. */
    recreate() {
      createdAt = new Date();
      for (const partition of partitions) {
        for (const { link } of partition.readers) {
          link.close({ condition: 'amqp:link:detach-forced', description: 'The entity was deleted.' });
        }
        partition.readers.clear();
        partition.log = [];
        partition.begin = 0;
      }
    },
    /** Drops old events, as retention would. */
    dropBefore(id: number | string, sequenceNumber: number) {
      const partition = partitionAt(id);
      partition.begin = Math.max(partition.begin, Math.min(sequenceNumber, partition.log.length));
    },
    /** Rejects new tokens. Open links keep working. */
    refuse(on: boolean) {
      refusing = on;
    },
    stop,
  };
}
