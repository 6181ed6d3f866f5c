import { cpus, totalmem } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { secondsSince } from './harness/commands.js';
import { describeFigure, isMissed } from './harness/figures.js';
import { Trial, type Line } from './harness/trial.js';
import { alerts } from './lines/alerts.js';
import { appends } from './lines/appends.js';
import { changes } from './lines/changes.js';
import { largeBlob, largeBlobToFolder, smallBlobs, smallBlobsToFolder } from './lines/copies.js';
import { growingFolder } from './lines/growingFolder.js';
import { idleTick } from './lines/idleTick.js';
import { intake } from './lines/intake.js';
import { LOAD_LINES } from './lines/loads.js';
import { manyNames } from './lines/manyNames.js';
import { manyObjects } from './lines/manyObjects.js';
import { merges } from './lines/merges.js';
import { metrics } from './lines/metrics.js';
import { replay } from './lines/replay.js';
import { replayGrowth } from './lines/replayGrowth.js';
import { deliveryRequests, deliveryToTable, idleRequests } from './lines/requests.js';
import { s3, sftp } from './lines/servers.js';
import { soak } from './lines/soak.js';
import { startUp } from './lines/startUp.js';
import { status } from './lines/status.js';
import { table } from './lines/table.js';
import { partitions, wideRows } from './lines/tableShapes.js';
import { values } from './lines/values.js';

const DEFAULT_LINES: Record<string, Line> = {
  'small-blobs': smallBlobs,
  'large-blob': largeBlob,
  'small-blobs-to-folder': smallBlobsToFolder,
  'large-blob-to-folder': largeBlobToFolder,
  ...LOAD_LINES,
  table,
  appends,
  partitions,
  'wide-rows': wideRows,
  'many-names': manyNames,
  'delivery-to-table': deliveryToTable,
  'start-up': startUp,
  metrics,
  status,
};

/** These take minutes each, and run only by name. */
const LONG_LINES: Record<string, Line> = {
  replay,
  'replay-growth': replayGrowth,
  'many-objects': manyObjects,
  'growing-folder': growingFolder,
  intake,
  'idle-tick': idleTick,
  'delivery-requests': deliveryRequests,
  'idle-requests': idleRequests,
  sftp,
  s3,
  merges,
  changes,
  alerts,
  values,
  soak,
};

const LINES = { ...DEFAULT_LINES, ...LONG_LINES };

const numberThat = (isRight: (value: number) => boolean, fix: string) => (text: string) => {
  if (isRight(Number(text))) return Number(text);
  throw new InvalidArgumentError(fix);
};

const command = new Command('npm run bench --')
  .description('Measures the built command against baselines. Exits 1 if a benchmark fails or misses a target.')
  .argument(
    '[line...]',
    `the default ones (${Object.keys(DEFAULT_LINES).join(', ')}), or long ones: ${Object.keys(LONG_LINES).join(', ')}`,
  )
  .option(
    '--pairs <n>',
    'paired runs to a median',
    numberThat((n) => Number.isInteger(n) && n > 0, 'Give 1 or more.'),
    3,
  )
  .option(
    '--scale <share>',
    'do this share of the work, and judge no target',
    numberThat((n) => n > 0 && n <= 1, 'Give a share, such as 0.05.'),
    1,
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();
const { pairs, scale } = command.opts<{ pairs: number; scale: number }>();
const names = command.args.length > 0 ? command.args : Object.keys(DEFAULT_LINES);
for (const name of names) {
  if (!Object.hasOwn(LINES, name))
    command.error(`There is no line "${name}". Choose from: ${Object.keys(LINES).join(', ')}.`);
}

/** Returns whether the benchmark ran and met its targets. */
async function runLine(name: string): Promise<boolean> {
  console.log(`\n${name}`);
  const [trial, startMs] = [new Trial(pairs, scale), performance.now()];
  try {
    const figures = await LINES[name]!(trial);
    for (const figure of figures) console.log(`  ${describeFigure(figure, scale === 1)}`);
    return scale < 1 || !figures.some(isMissed);
  } catch (error) {
    console.log(`  FAILED  ${error instanceof Error ? error.message : error}`);
    return false;
  } finally {
    await trial.close();
    console.log(`          (the line took ${Math.round(secondsSince(startMs))} s)`);
  }
}

// Exit handlers stop the child processes and remove the folders, and a signal alone would not run them.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${process.platform}`;
console.log(
  `Node ${process.version} on ${machine}. Pairs: ${pairs}. Scale: ${scale}${scale < 1 ? ', so no target is judged' : ''}.`,
);
const unmet: string[] = [];
for (const name of names) if (!(await runLine(name))) unmet.push(name);
if (unmet.length > 0) console.log(`\nFailed or missed: ${unmet.join(', ')}`);
process.exit(unmet.length > 0 ? 1 : 0);
