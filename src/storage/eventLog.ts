import { Readable } from 'node:stream';
import { EVENT_LOG_FOLDER, messageLine } from '../core/events/logLines.js';
import type { Message } from '../core/events/message.js';
import type { FileStore, Logger } from '../core/model/ports.js';
import { backoffMs } from '../core/util/backoff.js';
import { describeError } from '../core/util/errors.js';
import { compareText } from '../core/util/text.js';
import { DAY_MS, isoTime, MINUTE_MS, SECOND_MS } from '../core/util/time.js';

const BATCH_MS = SECOND_MS;
const LONGEST_RETRY_MS = 15 * SECOND_MS;
/** A group this large is written at once. At twice as much waiting, sources are made to pause. */
const GROUP_BYTES = 4 * 1024 * 1024;

const dayOf = (ms: number): string => isoTime(ms).slice(0, 10).replaceAll('-', '');

/** The log's files from `sinceMs` on, oldest first. Past either limit older ones are left out, as `fromMs` shows. */
export async function recentLogFiles(
  store: FileStore,
  sinceMs: number,
  most: { files: number; bytes: number },
): Promise<{ paths: string[]; fromMs?: number }> {
  const stampOf = (ms: number) => isoTime(ms).replace(/\D/g, '');
  // A file is named after its first line, and keeps growing while the previous one cannot be written.
  const firstStamp = stampOf(Math.max(sinceMs - MINUTE_MS, 0));
  const days = (await store.list(EVENT_LOG_FOLDER)).folders.filter((day) => /^\d{8}$/.test(day));
  const paths: string[] = [];
  let bytes = 0;
  for (const day of days.sort().reverse()) {
    if (day < firstStamp.slice(0, 8)) break;
    const { files } = await store.list(`${EVENT_LOG_FOLDER}/${day}`);
    for (const { name, size } of files.sort((a, b) => compareText(b.name, a.name))) {
      if (!/^\d{9}-.*\.ndjson$/.test(name) || day + name < firstStamp) continue;
      if (paths.length >= most.files || bytes >= most.bytes) {
        const time = (day + name).replace(/^(....)(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z');
        return { paths: paths.reverse(), fromMs: Date.parse(time) + BATCH_MS };
      }
      paths.push(`${EVENT_LOG_FOLDER}/${day}/${name}`);
      bytes += size;
    }
  }
  return { paths: paths.reverse() };
}

class Group {
  /** As bytes, which the garbage collector does not have to move while they wait. */
  readonly parts: Buffer[] = [];
  readonly openedMs = Date.now();
  bytes = 0;
  confirm!: () => void;
  readonly recorded = new Promise<void>((resolve) => (this.confirm = resolve));
}

/** Received events, as NDJSON files in `State`: about one a second while there is anything to record. */
export class EventLog {
  /** Why the last write failed, until one succeeds. */
  problem?: string;
  private open?: Group;
  private writing?: Group;
  private timer?: NodeJS.Timeout;
  private files = 0;
  private closing = false;

  constructor(
    private readonly store: FileStore,
    private readonly writer: string,
    private readonly logger: Logger,
  ) {}

  /** Resolves once the messages are in the event log, however long that takes. Never rejects. */
  record(messages: readonly Message[]): Promise<void> {
    const receivedAt = isoTime(Date.now());
    return this.append(messages.map((message) => messageLine(message, receivedAt)));
  }

  append(lines: Iterable<string>): Promise<void> {
    const group = (this.open ??= new Group());
    for (const line of lines) {
      const part = Buffer.from(`${line}\n`);
      group.parts.push(part);
      group.bytes += part.length;
    }
    this.schedule();
    return group.recorded;
  }

  get isFull(): boolean {
    return this.writing !== undefined && (this.open?.bytes ?? 0) >= GROUP_BYTES;
  }

  /** Resolves when little enough is waiting to be written that more can be taken in. */
  async room(): Promise<void> {
    while (this.isFull) await this.writing?.recorded;
  }

  /** Writes what is waiting, with no further delay. */
  async close(): Promise<void> {
    this.closing = true;
    this.schedule();
    await (this.open ?? this.writing)?.recorded;
  }

  async prune(keepDays: number): Promise<void> {
    const oldestKept = dayOf(Date.now() - keepDays * DAY_MS);
    for (const day of (await this.store.list(EVENT_LOG_FOLDER)).folders) {
      if (!/^\d{8}$/.test(day) || day >= oldestKept) continue;
      const folder = `${EVENT_LOG_FOLDER}/${day}`;
      const paths = (await this.store.list(folder)).files.map((file) => `${folder}/${file.name}`);
      for (const path of paths) await this.store.delete(path);
      await this.store.removePartials(paths);
    }
  }

  private schedule(): void {
    const group = this.open;
    if (!group || this.writing) return;
    const waitMs = this.closing || group.bytes >= GROUP_BYTES ? 0 : group.openedMs + BATCH_MS - Date.now();
    if (waitMs > 0) {
      this.timer ??= setTimeout(() => this.begin(group), Math.min(waitMs, BATCH_MS));
    } else this.begin(group);
  }

  private begin(group: Group): void {
    clearTimeout(this.timer);
    this.timer = this.open = undefined;
    this.writing = group;
    const time = isoTime(group.openedMs).slice(11, 23).replace(/\D/g, '');
    const name = `${time}-${this.writer}-${String(++this.files).padStart(8, '0')}.ndjson`;
    void this.write(group, `${EVENT_LOG_FOLDER}/${dayOf(group.openedMs)}/${name}`, 1);
  }

  private async write(group: Group, path: string, attempt: number): Promise<void> {
    try {
      const { parts, bytes: size } = group;
      // The first listing of a large folder is too large to copy.
      await this.store.put(
        path,
        size > 2 * GROUP_BYTES ? { size, chunks: Readable.from(parts) } : Buffer.concat(parts),
      );
    } catch (error) {
      this.problem = `Cannot write the event log, so no event is acknowledged: ${describeError(error)}`;
      this.logger.error({ attempt }, this.problem);
      const delayMs = backoffMs(attempt, { longestMs: LONGEST_RETRY_MS });
      setTimeout(() => void this.write(group, path, attempt + 1), delayMs).unref();
      return;
    }
    if (this.problem !== undefined) this.logger.info({}, 'The event log can be written again.');
    this.problem = this.writing = undefined;
    group.confirm();
    this.schedule();
  }
}
