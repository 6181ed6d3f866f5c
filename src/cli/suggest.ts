import { statSync } from 'node:fs';
import { stringify } from 'yaml';
import { explainConfig } from '../config/load.js';
import { count, printable } from '../core/util/text.js';
import { suggestFor, type Suggestion } from '../insights/suggest/suggest.js';
import { IGNORE_PROBLEMS, readLogs } from '../replay/logs/readLogs.js';
import type { LogRecord, Records } from '../replay/records.js';
import { LogInput, printConfigWarnings } from './logInput.js';
import { printJson, printText, type CommonOptions } from './output.js';

export interface SuggestOptions extends CommonOptions {
  sort?: boolean;
  recorded?: boolean;
}

const IRREGULAR = 'at no regular time, so no ExpectedBy';
const TOO_LITTLE =
  'which is too little history. At least four deliveries over six days are needed, or one day of hourly deliveries';

function linesOf({
  connection,
  object,
  timeZone,
  deliveries,
  pattern,
  description,
  settings,
  reports,
}: Suggestion): string[] {
  const deliveryCount = `${deliveries} ${deliveries === 1 ? 'delivery' : 'deliveries'}`;
  const head = `# ${printable(`${connection}/${object}`)}: ${deliveryCount}, ${description ?? (pattern === 'irregular' ? IRREGULAR : TOO_LITTLE)}.`;
  const today = `# The current settings raise ${count(reports.today, 'report')} on this log.`;
  if (!settings) return [head, today];
  const { ExpectedBy, Holidays, BronzeMaxFileAgeHours: hours, BronzeMaxFileAgeCriticalHours: critical } = settings;
  const name = (text: string) => stringify(text, { lineWidth: 0, blockQuote: false }).trimEnd();
  const raised = (reportCount: number | null) => count(reportCount ?? 0, 'report');
  const crons = ExpectedBy?.map((cron) => `'${cron}'`).join(', ');
  return [
    head,
    today,
    `- Connection: ${name(connection)}`,
    `  DataPlatformObjectName: ${name(object)}`,
    ...(crons ? [`  ExpectedBy: [${crons}] # ${raised(reports.suggested)}; times are in ${timeZone}`] : []),
    ...(Holidays ? [`  Holidays: [${Holidays.map(name).join(', ')}]`] : []),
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

async function bufferAll(records: Records): Promise<Records> {
  const batches: (readonly LogRecord[])[] = [];
  for await (const batch of records) batches.push(batch);
  return batches;
}

export async function suggest(logs: string[], options: SuggestOptions): Promise<number> {
  const explained = explainConfig(options.config, { bronzeOptional: true });
  printConfigWarnings(explained.config);
  const input = new LogInput();
  const opened = await input.open(explained.config, logs, options);
  const canReread = logs.length > 0 && logs.every(canBeReadTwice);
  const records = canReread ? opened : await bufferAll(opened);
  const quietOptions = { ...IGNORE_PROBLEMS, sort: options.sort };
  const suggestions = await suggestFor(explained, records, () => (canReread ? readLogs(logs, quietOptions) : records));
  if (options.json) printJson(suggestions);
  else printText(yamlOf(suggestions));
  return input.close();
}
