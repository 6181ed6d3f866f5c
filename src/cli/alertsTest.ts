import { firstValueFrom } from 'rxjs';
import { loadConfig } from '../config/load.js';
import type { Notice } from '../core/model/alerts.js';
import type { SinkSettings } from '../core/model/sinkSettings.js';
import { UsageError } from '../core/util/errors.js';
import { isoTime } from '../core/util/time.js';
import type { Resources } from '../runtime/resources.js';
import { alertOf } from '../sinks/sender.js';
import { senderFor } from '../sinks/senderFor.js';
import { attempt } from '../streams/notifications/attempt.js';
import { tableLines } from '../insights/tableLines.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

function testReport({ minSeverity }: SinkSettings): Notice {
  const at = isoTime(Date.now());
  return {
    type: 'report',
    at,
    connection: 'landfall',
    object: 'test',
    kind: 'silent',
    state: 'firing',
    // The receiver may route by severity, and the test should go where this sink's reports go.
    severity: minSeverity,
    message: 'This is a test, sent by "landfall alerts test". Nothing is wrong.',
    files: [],
    since: at,
    test: true,
  };
}

async function testSink(sink: SinkSettings, { secrets, logger, config, credential }: Resources) {
  const { name, target, timeoutMs } = sink;
  const sender = senderFor(target, { secrets, logger, config, credential });
  const send = (notice: Notice) =>
    firstValueFrom(attempt((signal) => sender.send([alertOf(notice)], signal), timeoutMs));
  const firing = testReport(sink);
  let failure = await send(firing);
  // An incident stays open until it is resolved.
  if (target.type === 'pagerduty') failure ??= await send({ ...firing, state: 'resolved' });
  return { sink: name, type: target.type, ok: !failure, error: failure?.message };
}

function findSink(sinks: readonly SinkSettings[], name: string): SinkSettings {
  const sink = sinks.find((each) => each.name === name.toLowerCase());
  if (!sink)
    throw new UsageError(`No sink has that name. The sinks are: ${sinks.map((each) => each.name).join(', ')}.`);
  return sink;
}

export async function alertsTest(names: string[], { config: files, json }: CommonOptions): Promise<number> {
  const config = loadConfig(files, { bronzeOptional: true });
  if (config.sinks.length === 0)
    throw new UsageError('There is no sink to test. Add one under Alerts in the main file.');
  const sinks = names.length > 0 ? new Set(names.map((name) => findSink(config.sinks, name))) : config.sinks;
  const resources = resourcesFor(config, { json });
  const results = await Promise.all([...sinks].map((sink) => testSink(sink, resources)));
  const rows = results.map(({ sink, type, error }) => [sink, type, error ? `failed: ${error}` : 'sent']);
  printResult({ json }, results, tableLines(rows));
  return results.every(({ ok }) => ok) ? EXIT.done : EXIT.failed;
}
