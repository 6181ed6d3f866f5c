import { findObject } from '../config/findObject.js';
import { loadConfig } from '../config/load.js';
import { isAllLeftOut, namesWith, type Audit } from '../core/ledger/audits.js';
import { stateOf } from '../core/ledger/runHistory.js';
import { count, listSome, printable } from '../core/util/text.js';
import { isoTime } from '../core/util/time.js';
import { readRunsSince } from '../effects/readRuns.js';
import { createLogger } from '../runtime/logger.js';
import { Resources } from '../runtime/resources.js';
import { EXIT, print, shortTime, tableLines, type CommonOptions } from './output.js';
import { pastTime } from './since.js';

export interface DeliveriesOptions extends CommonOptions {
  since?: string;
}

function partlyRejected(audit: Audit): string[] | undefined {
  const names = namesWith(audit, 'rejected');
  return names.length > 0 && !isAllLeftOut(audit) ? names : undefined;
}

export async function deliveries(name: string, { config: files, json, since }: DeliveriesOptions): Promise<number> {
  const config = loadConfig(files, { bronzeOptional: true });
  const object = findObject(config, name);
  const sinceMs = pastTime('--since', since, object.timeZone, Date.now()) ?? -Infinity;
  const ledger = new Resources(config, { logger: createLogger(config.logLevel, json ? 'json' : 'text') }).ledgerOf(
    object,
  );
  const runs = (await readRunsSince(ledger, sinceMs)).map((record) => ({
    run: record.run.id,
    at: isoTime(record.committedMs),
    files: record.run.files.map((file) => file.name),
    rows: record.rows ?? null,
    state: stateOf(record),
    rejectedFiles: partlyRejected(record.audit),
  }));
  const lines = json
    ? runs.map((run) => JSON.stringify(run))
    : tableLines(
        runs.map(({ run, at, state, rows, files: names, rejectedFiles }) => [
          run,
          shortTime(at),
          state,
          rows === null ? '' : count(rows, 'row'),
          listSome(names, String) + (rejectedFiles ? ` (rejected: ${listSome(rejectedFiles, String)})` : ''),
        ]),
      );
  lines.forEach(print);
  if (runs.length === 0 && !json)
    print(printable(`${object.id} has no delivery${since === undefined ? '' : ' since then'}.`));
  return EXIT.done;
}
