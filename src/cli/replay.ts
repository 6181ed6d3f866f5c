import { describeDiagnostic } from '../config/diagnostics.js';
import { activeGroups, loadConfig, type Config } from '../config/load.js';
import type { Action } from '../core/model/actions.js';
import { UsageError } from '../core/util/errors.js';
import { givenTime } from '../core/util/timeText.js';
import { Comparison } from '../replay/comparison.js';
import { playLog, Replay, replayedObjects, runReplay, type EngineOptions } from '../replay/engine.js';
import type { Records } from '../replay/records.js';
import { withBackpressure } from './flushed.js';
import { LogInput, printStderr } from './logInput.js';
import { actionLine, Lines, type CommonOptions } from './output.js';
import { comparisonLines, ActionCounts, ignoredEventLines, describeSpan, summaryLines } from './replayReport.js';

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
  out: Lines;
  json?: boolean;
}

/** Prints warnings, because a misspelt key would silently change what the replay tests. */
export function loadForReplay(files: string[] | undefined): Config {
  const config = loadConfig(files, { bronzeOptional: true });
  for (const each of config.diagnostics) if (each.level === 'warning') printStderr(describeDiagnostic(each));
  return config;
}

async function createPage(file: string, config: Config) {
  const { ReplayPage } = await import('../http/page/replayPage.js');
  return new ReplayPage(file, replayedObjects(config));
}

async function timeline({ config, records, span, input, out, json }: Job, html?: string): Promise<void> {
  const actionCounts = new ActionCounts();
  const page = html === undefined ? undefined : await createPage(html, config);
  const onAction = (action: Action) => {
    page?.add(action);
    if (!json) actionCounts.add(action);
    out.add(json ? JSON.stringify(action) : actionLine(action));
  };
  const done = await runReplay(config, records, { ...span, onAction });
  for (const { id } of activeGroups(config).filter((group) => !done.groups.includes(group)))
    printStderr(`warning: ${id} is not replayed, because a member is a script, and a replay runs none.`);
  const ignoredLines = ignoredEventLines(done, input.ignored);
  if (json) [...(done.events === 0 ? [describeSpan(done)] : []), ...ignoredLines].forEach(printStderr);
  else out.addAll(['', ...summaryLines(done, actionCounts), ...(ignoredLines.length > 0 ? ['', ...ignoredLines] : [])]);
  await page?.write(done);
}

async function compare({ config, records, span, out, json }: Job, files: string[]): Promise<void> {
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
  out.addAll(json ? comparison.differences().map((each) => JSON.stringify(each)) : comparisonLines(before, comparison));
}

async function scenario({ config, records, span, out, json }: Job, object: string): Promise<void> {
  const { saveScenario } = await import('../replay/scenario/saveScenario.js');
  out.add(
    await saveScenario(config, object, records, {
      ...span,
      json,
      onWarning: (text) => printStderr(`warning: ${text}`),
    }),
  );
}

function selectMode({ compare: files, saveScenario: object, html }: ReplayCommandOptions): (job: Job) => Promise<void> {
  if ([files, object, html].filter((given) => given !== undefined).length > 1) {
    throw new UsageError('Give only one of --compare, --save-scenario and --html.');
  }
  if (files) return (job) => compare(job, files);
  return object === undefined ? (job) => timeline(job, html) : (job) => scenario(job, object);
}

export async function replay(logs: string[], options: ReplayCommandOptions): Promise<number> {
  const runMode = selectMode(options);
  const config = loadForReplay(options.config);
  const span = { fromMs: givenTime('--from', options.from), untilMs: givenTime('--until', options.until) };
  const input = new LogInput();
  const records = withBackpressure(process.stdout, await input.open(config, logs, options));
  const job = { config, records, span, input, out: new Lines(), json: options.json };
  await runMode(job).finally(() => job.out.flush());
  return input.close();
}
