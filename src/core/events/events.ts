import type { KnownSystemEventTypes, StorageBlobCreatedEventData, StorageBlobRenamedEventData } from '@azure/eventgrid';
import * as z from 'zod';
import { bareEtag } from '../model/files.js';
import { LAKEHOUSE, LOCAL_DISK } from '../model/settings.js';
import { decodedPath, pathProblem } from '../util/paths.js';

export type Change =
  'committed' | 'started' | 'deleted' | 'renamed' | 'tier_changed' | 'folder_renamed' | 'folder_deleted';

/** What either schema says about one blob. */
export interface BlobEvent {
  change: Change;
  account?: string;
  container: string;
  path: string;
  timeMs: number;
  api?: string;
  etag?: string;
  size?: number;
  md5?: string;
  sequencer?: string;
  /** A rename's old name. A URL does not say whether it is percent-encoded, so there can be two candidates. */
  from?: { container: string; paths: string[] };
}

export type Decoded =
  | { outcome: 'decoded'; event: BlobEvent }
  /** A valid event that changes no file. */
  | { outcome: 'ignored'; reason: string }
  | { outcome: 'rejected'; reason: string };

const BLOB_EVENTS = {
  committed: 'Microsoft.Storage.BlobCreated',
  deleted: 'Microsoft.Storage.BlobDeleted',
  renamed: 'Microsoft.Storage.BlobRenamed',
  tier_changed: 'Microsoft.Storage.BlobTierChanged',
  folder_renamed: 'Microsoft.Storage.DirectoryRenamed',
  folder_deleted: 'Microsoft.Storage.DirectoryDeleted',
} as const satisfies Partial<Record<Change, KnownSystemEventTypes>>;

export type StorageEventType = (typeof BLOB_EVENTS)[keyof typeof BLOB_EVENTS];

type StorageEventField = keyof StorageBlobCreatedEventData | keyof StorageBlobRenamedEventData;

export const LAKEHOUSE_EVENTS = {
  committed: 'Microsoft.Fabric.OneLake.FileCreated',
  deleted: 'Microsoft.Fabric.OneLake.FileDeleted',
  renamed: 'Microsoft.Fabric.OneLake.FileRenamed',
  folder_renamed: 'Microsoft.Fabric.OneLake.FolderRenamed',
  folder_deleted: 'Microsoft.Fabric.OneLake.FolderDeleted',
};

/** What Landfall's own folder watcher sends. The last means that the directory was created, deleted or replaced. */
export const FOLDER_EVENTS = {
  committed: 'Landfall.Folder.FileChanged',
  deleted: 'Landfall.Folder.FileDeleted',
  folder_renamed: 'Landfall.Folder.Changed',
};

const meanings = (types: Partial<Record<Change, string>>, container?: string) =>
  Object.entries(types).map(([change, type]) => [type, { change: change as Change, container }] as const);

const EVENT_TYPES = new Map([
  ...meanings(BLOB_EVENTS),
  ...meanings(LAKEHOUSE_EVENTS, LAKEHOUSE),
  ...meanings(FOLDER_EVENTS, LOCAL_DISK),
]);

const UNCOMMITTED_APIS = new Set(['CreateFile', 'SftpCreate', 'SftpWrite']);
const MAX_FIELD_LENGTH = 8192;

const text = z.string().max(MAX_FIELD_LENGTH).nullish();
const eventSchema = z.object({
  subject: z.string().max(MAX_FIELD_LENGTH),
  topic: text,
  source: text,
  eventTime: text,
  time: text,
  data: z
    .object({
      api: text,
      eTag: text,
      contentLength: z.union([z.number().min(0), z.string().regex(/^\d+$/)]).nullish(),
      sequencer: text,
      sourceUrl: text,
    } satisfies Partial<Record<StorageEventField, z.ZodType>>)
    // Azure's own events have no MD5, but a log that is written for a replay can.
    .extend({ contentMD5: text }),
});

const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?$/i;

/** An ISO 8601 time as services write it. One with no offset is UTC. */
export function parseEventTime(time: string): number | undefined {
  const parts = TIME.exec(time);
  const ms = parts ? Date.parse(parts[1] ? time : `${time}Z`) : NaN;
  return Number.isNaN(ms) ? undefined : ms;
}

function locate(subject: string, container: string | undefined): { container: string; path: string } | undefined {
  if (container === LOCAL_DISK) return { container, path: subject };
  if (container) return { container, path: subject.replace(/^\//, '') };
  const parts = /^\/?blobServices\/default\/containers\/([^/]+)\/blobs\/(.+)$/s.exec(subject);
  return parts?.[1] && parts[2] ? { container: parts[1].toLowerCase(), path: parts[2] } : undefined;
}

function renamedFrom(sourceUrl: string, container: string): BlobEvent['from'] {
  // Not `new URL`: a raw "#" or "?" is part of the name. An emulator's URL has the account before the container.
  const parts =
    container === LAKEHOUSE
      ? /^()(?:.*?\/)?(Files\/.+)$/s.exec(sourceUrl)
      : /^https?:\/\/(?:[\d.:]+\/|localhost[\d:]*\/)?[^/]+\/([^/]+)\/(.+)$/s.exec(sourceUrl);
  if (!parts?.[2]) return undefined;
  const paths = [...new Set([parts[2], decodedPath(parts[2])])].filter((path) => !pathProblem(path));
  return { container: container === LAKEHOUSE ? container : (parts[1] ?? '').toLowerCase(), paths };
}

const rejected = (reason: string): Decoded => ({ outcome: 'rejected', reason });

/** Decodes one event in the Event Grid or the CloudEvents schema. Never throws. */
export function decodeEvent(value: unknown): Decoded {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return rejected('not a JSON object');
  const names = value as { eventType?: unknown; type?: unknown };
  const type = names.eventType ?? names.type;
  if (typeof type !== 'string') return rejected('not an event: it has no eventType or type');
  const meaning = EVENT_TYPES.get(type);
  if (!meaning) return { outcome: 'ignored', reason: `${type.slice(0, 100)} changes no file` };

  const parsed = eventSchema.safeParse(value);
  if (!parsed.success) {
    return rejected(parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; '));
  }
  const { subject, data, topic, source, eventTime, time } = parsed.data;
  const timeMs = parseEventTime(eventTime ?? time ?? '');
  if (timeMs === undefined) return rejected('its eventTime or time is not an ISO 8601 time');
  const place = locate(subject, meaning.container);
  if (!place) return rejected('its subject names no container and blob');
  const problem = pathProblem(place.path);
  if (problem) return rejected(`the name "${place.path}" is refused: ${problem}`);

  const api = data.api ?? undefined;
  return {
    outcome: 'decoded',
    event: {
      change: meaning.change === 'committed' && api && UNCOMMITTED_APIS.has(api) ? 'started' : meaning.change,
      account: /\/storageAccounts\/([^/]+)$/i.exec(topic ?? source ?? '')?.[1]?.toLowerCase(),
      container: place.container,
      path: place.path,
      timeMs,
      api,
      etag: data.eTag ? bareEtag(data.eTag) : undefined,
      size: data.contentLength == null ? undefined : Number(data.contentLength),
      md5: data.contentMD5 || undefined,
      sequencer: data.sequencer || undefined,
      from: data.sourceUrl ? renamedFrom(data.sourceUrl, place.container) : undefined,
    },
  };
}

/** Orders two events of one blob: by sequencer where both have one, else by time. */
export function compareEvents(a: Pick<BlobEvent, 'sequencer' | 'timeMs'>, b: typeof a): number {
  if (a.sequencer === undefined || b.sequencer === undefined) return a.timeMs - b.timeMs;
  const width = Math.max(a.sequencer.length, b.sequencer.length);
  const first = a.sequencer.toLowerCase().padStart(width, '0');
  const second = b.sequencer.toLowerCase().padStart(width, '0');
  return first === second ? a.timeMs - b.timeMs : first < second ? -1 : 1;
}
