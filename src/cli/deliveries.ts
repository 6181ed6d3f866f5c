import pLimit from 'p-limit';
import { findObjects } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import type { KnownDelivery } from '../core/delivery/delivery.js';
import { historyOf, reachesDeliveriesSince } from '../core/delivery/history.js';
import type { PersistentLedger } from '../core/ledger/ledger.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import { compareText, count, listSome } from '../core/util/text.js';
import { deliveryJson } from '../insights/describeDelivery.js';
import { readBack } from '../storage/pastEntries.js';
import { printCsv } from './csv.js';
import { tableLines } from '../insights/tableLines.js';
import { EXIT, printJson, printLines, shortTime, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';
import { pastTime } from './since.js';

export interface DeliveriesOptions extends CommonOptions {
  since?: string;
  csv?: boolean;
}

type Listed = ReturnType<typeof deliveryJson>;

const HEADINGS = ['OBJECT', 'ID', 'AT', 'STATE', 'ROWS', 'FILES', 'RUN', 'REASON'];
const CSV_COLUMNS = [
  'connection',
  'object',
  'id',
  'at',
  'arrivedAt',
  'state',
  'rows',
  'replaced',
  'files',
  'run',
  'reason',
];

/** Those that were held, skipped or pulled from `sinceMs` on. */
async function deliveriesSince(object: ObjectSettings, ledger: PersistentLedger, sinceMs: number): Promise<Listed[]> {
  const entries = await readBack(ledger, reachesDeliveriesSince(sinceMs));
  const log = historyOf(entries, ledger.state.entries).deliveries;
  const lastMs = ({ recordedMs, runs }: KnownDelivery) =>
    log.runs.get(runs.at(-1)?.id ?? '')?.committedMs ?? recordedMs;
  return [...log.byId.values()]
    .filter((each) => lastMs(each) >= sinceMs)
    .map((each) => deliveryJson(object, log, each));
}

const cellsOf = ({ connection, object, id, at, state, rows, files, run, reason }: Listed): string[] => [
  `${connection}/${object}`,
  id,
  shortTime(at),
  state,
  rows === null ? '' : count(rows, 'row'),
  listSome(files, String),
  run ?? '',
  reason,
];

export async function deliveries(
  names: string[],
  { config: files, json, csv, since }: DeliveriesOptions,
): Promise<number> {
  if (csv && json) throw new UsageError('Give either --csv or --json.');
  const config = loadConfig(files, { bronzeOptional: true });
  const objects = names.length > 0 ? findObjects(config, names) : config.objects;
  const { ledgerOf } = resourcesFor(config, { json });
  const nowMs = Date.now();
  const found = await pLimit(4).map(objects, (object) =>
    deliveriesSince(object, ledgerOf(object), pastTime('--since', since, object.timeZone, nowMs) ?? -Infinity),
  );
  const listed = found.flat().sort((a, b) => compareText(a.at, b.at));
  const none = objects.length === 1 ? `${objects[0]?.id ?? ''} has no` : 'No object has a';
  if (json) printJson(listed);
  else if (csv) printCsv(CSV_COLUMNS, listed);
  else if (listed.length > 0) printLines(tableLines([HEADINGS, ...listed.map(cellsOf)]));
  else printLines([`${none} delivery${since === undefined ? '' : ' since then'}.`]);
  return EXIT.done;
}
