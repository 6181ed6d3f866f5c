import { activeGroups, type Config } from '../config/load.js';
import type { Action } from '../core/model/actions.js';
import { UsageError } from '../core/util/errors.js';
import { givenTime } from '../core/util/timeText.js';
import { ActionCounts } from '../insights/actionCounts.js';
import { Comparison } from '../replay/comparison.js';
import { playLog, Replay, replayedObjects, runReplay, type EngineOptions } from '../replay/engine.js';
import type { Records } from '../replay/records.js';
import { withBackpressure } from './flushed.js';
import { loadForReplay, LogInput, printWarning } from './logInput.js';
import { actionLine, printLines, printResult, printStderr, printText, type CommonOptions } from './output.js';
import { comparisonLines, ignoredEventLines, describeSpan, summaryLines } from './replayReport.js';

export interface ReplayCommandOptions extends CommonOptions {
  from?: string;
  until?: string;
  sort?: boolean;
  recorded?: boolean;
  compare?: string[];
  saveScenario?: string;
  html?: string;
}

interface Job {
  config: Config;
  records: Records;
  span: Pick<EngineOptions, 'fromMs' | 'untilMs'>;
  input: LogInput;
  json?: boolean;
}

/** With very many lines, one write per line would take most of the run time. */
const LINES_PER_WRITE = 500;

async function timeline({ config, records, span, input, json }: Job, html?: string): Promise<void> {
  const actionCounts = new ActionCounts();
  const page =
    html === undefined
      ? undefined
      : new (await import('../http/page/replayPage.js')).ReplayPage(html, replayedObjects(config));
  const lines: string[] = [];
  const flush = () => lines.length > 0 && printText(lines.splice(0).join('\n'));
  const onAction = (action: Action) => {
    page?.add(action);
    if (!json) actionCounts.add(action);
    if (lines.push(json ? JSON.stringify(action) : actionLine(action)) >= LINES_PER_WRITE) flush();
  };
  const done = await runReplay(config, records, { ...span, onAction }).finally(flush);
  for (const { id } of activeGroups(config).filter((group) => !done.groups.includes(group)))
    printStderr(`warning: ${id} is not replayed, because a member is a script, and a replay runs none.`);
  const ignoredLines = ignoredEventLines(done, input.ignored);
  if (json) [...(done.events === 0 ? [describeSpan(done)] : []), ...ignoredLines].forEach(printStderr);
  else printLines(['', ...summaryLines(done, actionCounts), ...(ignoredLines.length > 0 ? ['', ...ignoredLines] : [])]);
  await page?.write(done);
}

async function compare({ config, records, span, json }: Job, files: string[]): Promise<void> {
  const other = loadForReplay(files);
  if (other.objects.length === 0) {
    throw new UsageError(
      'The other configuration has no objects. To merge a change into the current configuration, give --compare twice.',
    );
  }
  const comparison = new Comparison();
  const before = new Replay(config, { ...span, onAction: (action) => comparison.add('before', action) });
  const after = new Replay(other, { ...span, onAction: (action) => comparison.add('after', action) });
  await playLog([before, after], records);
  printResult({ json }, comparison.differences(), comparisonLines(before, comparison));
}

async function scenario({ config, records, span, json }: Job, object: string): Promise<void> {
  const { saveScenario } = await import('../replay/scenario/saveScenario.js');
  printText(await saveScenario(config, object, records, { ...span, json, onWarning: printWarning }));
}

export async function replay(logs: string[], options: ReplayCommandOptions): Promise<number> {
  const { compare: files, saveScenario: object, html, json } = options;
  if ([files, object, html].filter((given) => given !== undefined).length > 1)
    throw new UsageError('Give only one of --compare, --save-scenario and --html.');
  const config = loadForReplay(options.config);
  const span = { fromMs: givenTime('--from', options.from), untilMs: givenTime('--until', options.until) };
  const input = new LogInput();
  const records = withBackpressure(process.stdout, await input.open(config, logs, options));
  const job = { config, records, span, input, json };
  await (files ? compare(job, files) : object === undefined ? timeline(job, html) : scenario(job, object));
  return input.close();
}
