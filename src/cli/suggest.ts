import { statSync } from 'node:fs';
import { stringify } from 'yaml';
import { describeDiagnostic } from '../config/diagnostics.js';
import { explainConfig } from '../config/load.js';
import { count, printable } from '../core/util/text.js';
import { suggestFor, type Suggestion } from '../insights/suggest/suggest.js';
import { readLogs } from '../replay/logs/readLogs.js';
import type { LogRecord, Records } from '../replay/records.js';
import { LogInput, say } from './logInput.js';
import { print, printJson, type CommonOptions } from './output.js';

export interface SuggestOptions extends CommonOptions {
  sort?: boolean;
  recorded?: boolean;
}

const PATTERNS: Record<Suggestion['pattern'], string> = {
  hourly: 'in every hour',
  several_a_day: 'several times a day',
  daily: 'every day',
  weekdays: 'on most days of the week',
  weekly: 'every week',
  monthly: 'every month',
  irregular: 'at no regular time, so no ExpectedBy',
  too_little_history: 'which is too little history. It takes four that span six days, or a day of hourly ones',
};

function linesOf({ connection, object, timeZone, deliveries, pattern, settings, reports }: Suggestion): string[] {
  const came = `${deliveries} ${deliveries === 1 ? 'delivery' : 'deliveries'}`;
  const head = `# ${printable(`${connection}/${object}`)}: ${came}, ${PATTERNS[pattern]}.`;
  const today = `# Today's settings raise ${count(reports.today, 'report')} on this log.`;
  if (!settings) return [head, today];
  const { ExpectedBy, BronzeMaxFileAgeHours: hours, BronzeMaxFileAgeCriticalHours: critical } = settings;
  const name = (text: string) => stringify(text, { lineWidth: 0, blockQuote: false }).trimEnd();
  const raised = (reportCount: number | null) => count(reportCount ?? 0, 'report');
  const crons = ExpectedBy?.map((cron) => `'${cron}'`).join(', ');
  return [
    head,
    today,
    `- Connection: ${name(connection)}`,
    `  DataPlatformObjectName: ${name(object)}`,
    ...(crons ? [`  ExpectedBy: [${crons}] # ${raised(reports.suggested)}; times are in ${timeZone}`] : []),
    `  BronzeMaxFileAgeHours: ${hours} # ${raised(reports.ageLimit)}${crons ? ' without the line above' : ''}`,
    ...(critical ? [`  BronzeMaxFileAgeCriticalHours: ${critical} # it must stay above the limit`] : []),
  ];
}

export const yamlOf = (suggestions: readonly Suggestion[]): string =>
  `Objects:\n${suggestions.map((each) => `  ${linesOf(each).join('\n  ')}`).join('\n\n')}`;

function canBeReadTwice(log: string): boolean {
  const stats = log === '-' ? undefined : statSync(log, { throwIfNoEntry: false });
  return stats !== undefined && (stats.isFile() || stats.isDirectory());
}

async function kept(records: Records): Promise<Records> {
  const batches: (readonly LogRecord[])[] = [];
  for await (const batch of records) batches.push(batch);
  return batches;
}

export async function suggest(logs: string[], options: SuggestOptions): Promise<number> {
  const explained = explainConfig(options.config, { bronzeOptional: true });
  for (const each of explained.config.diagnostics) if (each.level === 'warning') say(describeDiagnostic(each));
  const input = new LogInput();
  const opened = await input.open(explained.config, logs, options);
  const rereads = logs.length > 0 && logs.every(canBeReadTwice);
  const records = rereads ? opened : await kept(opened);
  const saidAlready = () => undefined;
  const quietly = { sort: options.sort, onProblem: saidAlready, onWarning: saidAlready, onIgnored: saidAlready };
  const suggestions = await suggestFor(explained, records, () => (rereads ? readLogs(logs, quietly) : records));
  if (options.json) suggestions.forEach(printJson);
  else print(yamlOf(suggestions));
  return input.close();
}
