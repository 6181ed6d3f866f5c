import type { ObjectState } from '../ledger/state.js';
import { arrivalMs, hasSameBytes, isSameVersion, lastArrivalMs, versionOf, type FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { SKEW_MS } from '../util/time.js';
import type { Delivery, DeliveryLog } from './delivery.js';

// Which delivery some file versions are. It sees the state as it was before their fact.

/** The first release did not record when it saw a file that was dated in the future. */
export const seenBy = (atMs: number, file: FileVersion): FileVersion =>
  arrivalMs(file) > atMs + SKEW_MS ? { ...versionOf(file), arrivedMs: atMs } : versionOf(file);

/** Whether no earlier delivery had this version. A copy of the folder, or `chown`, makes no new one. */
export function isNewVersion({ settled, pulled }: ObjectState, file: FileVersion): boolean {
  const known = settled.get(file.name) ?? pulled.get(file.name);
  return !isSameVersion(known, file) && (!known || arrivalMs(known) !== arrivalMs(file) || !hasSameBytes(known, file));
}

/** The files of a fact, as one list for each delivery. */
export const deliveriesIn = <File>(
  { mode }: Pick<ObjectSettings, 'mode'>,
  files: readonly File[],
): (readonly File[])[] => (mode === 'incremental' ? files.map((file) => [file]) : [files]);

export const latestNamed = (log: DeliveryLog, [first]: readonly FileVersion[]): Delivery | undefined =>
  log.byId.get(log.byName.get(first?.name ?? '') ?? '');

/** A delivery that was held, or sent again in part, goes on for as long as one of its own files is still there. */
function goesOn(delivery: Delivery, files: readonly FileVersion[]): boolean {
  if (delivery.runs.length > 0 || delivery.skip?.isPartial === false) return false;
  const versions = new Set(files.map(({ name, etag }) => `${name}/${etag}`));
  return delivery.files.some(
    (file) => arrivalMs(file) >= delivery.firstMs && versions.has(`${file.name}/${file.etag}`),
  );
}

/** The delivery that these files already are, or that they continue. `hasNew` says that one of them is new. */
export function knownDelivery(
  log: DeliveryLog,
  files: readonly FileVersion[],
  mode: ObjectSettings['mode'],
  hasNew: boolean,
): Delivery | undefined {
  const known = hasNew && mode === 'snapshot' ? log.byId.get(log.lastId ?? '') : latestNamed(log, files);
  if (!known) return undefined;
  const isIt = hasNew
    ? goesOn(known, files)
    : known.fileCount === files.length && known.arrivedMs === lastArrivalMs(files);
  return isIt ? known : undefined;
}

export function nextId({ lastId = '' }: DeliveryLog, entry: number): string {
  return parseInt(lastId, 10) === entry ? `${entry}_${Number(lastId.split('_')[1] ?? 1) + 1}` : String(entry);
}
