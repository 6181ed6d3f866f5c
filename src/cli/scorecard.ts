import { activeObjects, type Config } from '../config/load.js';
import { UsageError } from '../core/util/errors.js';
import { DAY_MS, HOUR_MS, isoTime } from '../core/util/time.js';
import { describeDuration } from '../core/util/timeText.js';
import { scorecardOf, type Figures, type SupplierFigures } from '../insights/scorecard/scorecard.js';
import { scoreLog } from '../insights/scorecard/scoreLog.js';
import type { Score, Period } from '../insights/scorecard/scorer.js';
import { printCsv } from './csv.js';
import { loadForReplay, LogInput, quietResources } from './logInput.js';
import { tableLines } from '../insights/tableLines.js';
import { printJson, printLines, printStderr, shortTime, type CommonOptions } from './output.js';
import { pastTime } from './since.js';

export interface ScorecardOptions extends CommonOptions {
  since?: string;
  until?: string;
  csv?: boolean;
  sort?: boolean;
}

const DEFAULT_PERIOD_MS = 30 * DAY_MS;

const CSV_COLUMNS = [
  'connection',
  'object',
  'judgedBy',
  'deliveries',
  'unchanged',
  'onTime',
  'late',
  'missed',
  'unknown',
  'onTimeShare',
  'medianLateHours',
  'worstLateHours',
  'missingSince',
  'failed',
  'rejected',
];

const csvRows = ({ objects, ...total }: SupplierFigures) => [
  total,
  ...objects.map((object) => ({ connection: total.connection, ...object })),
];

const lateness = (hours: number | null) =>
  hours === null ? '-' : hours * 60 < 1 ? '<1 min' : describeDuration(hours * HOUR_MS);

const cellsOf = (figures: Figures): string[] => [
  figures.onTimeShare === null ? '-' : `${Math.floor(Math.round(figures.onTimeShare * 10_000) / 10) / 10}%`,
  ...[figures.onTime, figures.late, figures.missed, figures.unknown, figures.failed, figures.rejected].map(String),
  lateness(figures.medianLateHours),
  lateness(figures.worstLateHours),
  `${figures.unchanged} of ${figures.deliveries}`,
  figures.missingSince === null ? '' : shortTime(figures.missingSince),
];

function tableOf(suppliers: readonly SupplierFigures[], { sinceMs, untilMs }: Period): string[] {
  const head =
    'SUPPLIER|BY|SHARE|ON TIME|LATE|MISSED|UNKNOWN|FAILED|REJECTED|MEDIAN LATE|WORST LATE|UNCHANGED|MISSING SINCE';
  const rows = suppliers.flatMap((supplier) => [
    [supplier.connection, '', ...cellsOf(supplier)],
    ...supplier.objects.map((object) => [`  ${object.object}`, object.judgedBy, ...cellsOf(object)]),
  ]);
  const unwatched = suppliers.some((supplier) => supplier.unknown > 0);
  return [
    `From ${shortTime(isoTime(sinceMs))} to ${shortTime(isoTime(untilMs))}.`,
    '',
    ...tableLines([head.split('|'), ...rows]),
    ...(unwatched
      ? ['', 'UNKNOWN: due while Landfall was not watching. These count as neither on time nor late.']
      : []),
  ];
}

async function scoreState(config: Config, period: Period): Promise<{ scores: Score[]; period: Period }> {
  const { ledgerOf } = await quietResources(config);
  const { scoreLedgers } = await import('../insights/scorecard/scoreLedgers.js');
  return { scores: await scoreLedgers(activeObjects(config), ledgerOf, period), period };
}

export async function scorecard(logs: string[], options: ScorecardOptions): Promise<number> {
  if (options.csv && options.json) throw new UsageError('Give either --csv or --json.');
  const config = loadForReplay(options.config);
  const nowMs = Date.now();
  const sinceMs = pastTime('--since', options.since, 'UTC', nowMs);
  const untilMs = pastTime('--until', options.until, 'UTC', nowMs);
  const endMs = Math.min(untilMs ?? Infinity, logs.length > 0 ? Infinity : nowMs);
  if ((sinceMs ?? -Infinity) > endMs) throw new UsageError(`--since is after ${shortTime(isoTime(endMs))}.`);

  const input = new LogInput();
  const { scores, period } = await (logs.length > 0
    ? scoreLog(config, await input.open(config, logs, options), { sinceMs, untilMs })
    : scoreState(config, {
        sinceMs: sinceMs ?? endMs - DEFAULT_PERIOD_MS,
        untilMs: endMs,
        openEnded: untilMs === undefined,
      }));
  if (!period) printStderr('There are no events to replay.');
  else if (period.sinceMs > period.untilMs)
    throw new UsageError(`--since is after the end of the log, which is ${shortTime(isoTime(period.untilMs))}.`);

  const suppliers = scorecardOf(scores);
  if (options.json) printJson(suppliers);
  else if (options.csv) printCsv(CSV_COLUMNS, suppliers.flatMap(csvRows));
  else if (period) printLines(tableOf(suppliers, period));
  return input.close();
}
