import { approvedIn, type FileRows } from '../ledger/audits.js';
import type { LoadFact } from '../ledger/facts.js';
import { sum } from '../util/statistics.js';
import { deliveriesOfRun, type Delivery, type DeliveryLog } from './delivery.js';

const firstName = ({ files }: Delivery): string => files[0]?.name ?? '';

/** The run's deliveries that have one of these files. */
function having(log: DeliveryLog, runId: string, names: { has: (name: string) => boolean }): Delivery[] {
  return deliveriesOfRun(log, runId).filter((delivery) => delivery.fileCount > 1 || names.has(firstName(delivery)));
}

export function noteRows(log: DeliveryLog, runId: string, fileRows: FileRows): void {
  const rowsByName = new Map(fileRows.map(([name, rows]) => [name, rows]));
  for (const delivery of having(log, runId, rowsByName)) {
    const own = delivery.fileCount > 1 ? [...rowsByName.values()] : [rowsByName.get(firstName(delivery))];
    delivery.isReplaced = own.every((rows) => rows === null) || undefined;
    if (!delivery.isReplaced) delivery.rows = sum(own.map(Number));
    for (const file of delivery.files) file.rows = rowsByName.get(file.name) ?? file.rows;
  }
}

/** Before a load recorded its `fileRows`, its baseline ended with the rows of each delivery. */
function inferredRows(loaded: readonly Delivery[], { rows, baseline }: LoadFact): FileRows {
  const counts = loaded.length === 1 ? [rows] : (baseline?.rows ?? []);
  return loaded.flatMap((delivery, at) => {
    const own = counts.at(at - loaded.length);
    return own === undefined ? [] : [[delivery.fileCount > 1 ? '' : firstName(delivery), own] as const];
  });
}

/** Until a delivery is undone, the rows that all gave less those that they replaced are the rows of the table. */
export function noteLoadedRows(log: DeliveryLog, fact: LoadFact): void {
  const { runId, names, checks, replaced } = fact;
  const loaded = names ? having(log, runId, new Set(names)) : deliveriesOfRun(log, runId);
  const fileRows = fact.fileRows ?? inferredRows(loaded, fact);
  if (fileRows.length > 0) noteRows(log, runId, fileRows);
  const corrected = new Map(fileRows.map(([name, , rows = 0]) => [name, rows]));
  const approved = approvedIn(log.runs.get(runId)?.audit ?? { verdicts: [] });
  let unassigned = (replaced ?? 0) + Math.max(sum(fileRows.map(([, rows]) => rows ?? 0)) - fact.rows, 0);
  for (const delivery of loaded) {
    const own = delivery === loaded.at(-1) ? unassigned : (corrected.get(firstName(delivery)) ?? 0);
    // Loading it again would only count its own rows as replaced.
    if (replaced !== undefined) delivery.replaced ??= own;
    unassigned -= own;
    if (!approved.has(firstName(delivery))) delivery.checks = checks;
  }
}
