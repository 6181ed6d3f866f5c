import { resolve } from 'node:path';
import { findObject } from '../../config/findObject.js';
import { DEFAULT_FILE, type Config } from '../../config/load.js';
import { MAX_FILE_BYTES } from '../../config/readTree.js';
import { Router } from '../../core/events/router.js';
import type { Action } from '../../core/model/actions.js';
import { groupBy } from '../../core/util/collections.js';
import { UsageError } from '../../core/util/errors.js';
import { playLog, Replay, replayedObjects } from '../engine.js';
import type { Records } from '../records.js';
import { compare, expectationOf, isMet } from './compare.js';
import { isOf, play } from './play.js';
import type { Expected, Step, Timeline } from './scenario.js';
import { Transcript } from './transcript.js';
import { flow, writtenExpectation, writtenStep, writtenTime } from './written.js';

interface SaveOptions {
  fromMs?: number;
  untilMs?: number;
  json?: boolean;
  onWarning: (message: string) => void;
}

/** Drops sequencers, and keeps an ETag only where it shows that two steps are the same version. */
function simplified(steps: readonly Step[]): Step[] {
  const uses = groupBy(steps, ({ etag }) => etag);
  const sharedEtag = ({ etag }: Step) => (uses.get(etag)?.length === 1 ? undefined : etag);
  return steps.map((step) => ({ ...step, sequencer: undefined, etag: sharedEtag(step) }));
}

function documentOf({ config, object, fromMs, untilMs, steps }: Required<Timeline>, actions: readonly Action[]) {
  const zone = object.timeZone;
  const [From, Until] = [writtenTime(fromMs, zone), writtenTime(untilMs, zone)];
  const isDefault = config.files.length === 1 && config.files[0] === resolve(DEFAULT_FILE);
  return {
    Name: `${object.id} from ${From.slice(0, 10)} to ${Until.slice(0, 10)}`,
    ...(isDefault ? {} : { Config: config.files }),
    Object: object.id,
    From,
    Until,
    Timeline: steps.map((step) => writtenStep(step, zone)),
    Expect: actions.map((action) => writtenExpectation(expectationOf(action), zone)),
  };
}

/** One entry per line, so that diffs in version control stay small. */
const toYaml = (document: object): string =>
  Object.entries(document)
    .flatMap(([key, value]: [string, unknown]) =>
      Array.isArray(value) && value.length > 0
        ? [`${key}:`, ...value.map((entry) => `  - ${flow(entry)}`)]
        : `${key}: ${flow(value)}`,
    )
    .join('\n');

/** Turns one object's log records into a scenario that expects the actions of this configuration. */
export async function saveScenario(
  config: Config,
  name: string,
  records: Records,
  options: SaveOptions,
): Promise<string> {
  const object = findObject(config, name);
  const { fromMs, untilMs } = options;
  const replayed: Expected[] = [];
  const onAction = (action: Action) => {
    if (isOf(object, action)) replayed.push(expectationOf(action));
  };
  const transcript = new Transcript(object, new Router(replayedObjects(config)), fromMs);
  const replay = new Replay(config, { fromMs, untilMs, onAction, onRecord: (record) => transcript.add(record) });
  if (!replay.objects.includes(object))
    throw new UsageError(`${object.id} is switched off or is a script, so it cannot be replayed.`);
  await playLog([replay], records);
  if (replay.startMs === undefined)
    throw new UsageError('The log has no events in this period, so there is nothing to save.');

  const exact = { config, object, fromMs: replay.startMs, untilMs: replay.nowMs, steps: transcript.steps };
  const matchesReplay = (actions: Action[]) => compare(replayed, actions).every(isMet);
  let timeline = { ...exact, steps: simplified(exact.steps) };
  let actions = await play(timeline);
  if (!matchesReplay(actions)) actions = await play((timeline = exact));
  if (!matchesReplay(actions)) {
    options.onWarning(
      'Scenario steps cannot express everything in this log, so the expected actions differ from those of the replay.',
    );
  }

  const text = (options.json ? JSON.stringify : toYaml)(documentOf(timeline, actions));
  if (Buffer.byteLength(text) > MAX_FILE_BYTES) {
    throw new UsageError(
      `The scenario would exceed the limit of ${MAX_FILE_BYTES} bytes. Narrow it with --from and --until.`,
    );
  }
  return text;
}
