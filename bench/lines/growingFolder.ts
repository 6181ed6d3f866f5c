import { median } from '../../src/core/util/statistics.js';
import { upload } from '../../test/standins/events.js';
import { startHub } from '../../test/standins/hub.js';
import { filesIn } from '../../test/support/project.js';
import { connectionTo, startBlobs, type Blobs } from '../harness/blobs.js';
import { ratio } from '../harness/figures.js';
import { startProcessor } from '../harness/processor.js';
import { expectCount, type Line, type Trial } from '../harness/trial.js';

const QUIET_SECONDS = 0.2;
const FEW = 100;
/** One delivery is so quick that a single timer would skew the result. */
const DELIVERIES_TO_A_RUN = 5;

/** A processor that has pulled all the files of its folder. */
async function startFolder(trial: Trial, blobs: Blobs, container: string, files: number) {
  await blobs.fill(container, files);
  const hub = trial.keep(await startHub({ partitions: 1 }));
  const cwd = trial.project({
    Bronze: 'lake',
    Events: { EventHub: { Secret: 'hub' } },
    Defaults: { PullMode: 'incremental', WindowQuietSeconds: QUIET_SECONDS, ReconcileMinutes: 'off' },
    Connections: [connectionTo(container)],
    Objects: [{ Connection: 'c', SourceTable: 'parts', SourceFilter: 'csv$' }],
  });
  const processor = trial.keep(
    startProcessor({ cwd, env: { ...blobs.env, LANDFALL_SECRET_HUB: hub.connectionString } }),
  );
  await processor.until(
    () => processor.actions.flatMap((each) => (each.type === 'pull' ? each.files : [])).length >= files,
    200,
  );
  await processor.joinHub(1);

  let present = files;
  async function deliver(): Promise<number> {
    const event = await upload(blobs.service, container, `part${present++}.csv`, 'a,b\n3,4\n');
    return (await processor.secondsToLand('parts', () => hub.send([event]))) - QUIET_SECONDS;
  }
  // This delivery waits for any listing that is still in progress.
  await deliver();
  return {
    deliver,
    present: () => present,
    async run(): Promise<number> {
      const seconds = [];
      while (seconds.length < DELIVERIES_TO_A_RUN) seconds.push(await deliver());
      return median(seconds);
    },
  };
}

export const growingFolder: Line = async (trial) => {
  const files = trial.scaled(20_000, FEW);
  const blobs = await startBlobs(trial);
  const [small, large] = [
    await startFolder(trial, blobs, 'small', FEW),
    await startFolder(trial, blobs, 'large', files),
  ];
  const mirror = trial.folder();

  const runs = await trial.paired({
    large: large.run,
    small: small.run,
    async rclone() {
      await blobs.rclone('large', mirror);
      await large.deliver();
      const { seconds } = await blobs.rclone('large', mirror);
      expectCount('files copied', filesIn(mirror).length, large.present());
      return seconds;
    },
  });
  return [
    {
      what: `event to landed among ${files} files, against ${FEW}`,
      ...ratio(runs.large, runs.small, 's'),
      atMost: 1.5,
    },
    { what: 'a pass of rclone for that one file, against it', ...ratio(runs.rclone, runs.large, 's'), atLeast: 20 },
  ];
};
