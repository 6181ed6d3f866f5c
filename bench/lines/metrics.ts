import { median } from '../../src/core/util/statistics.js';
import { startBlobs } from '../harness/blobs.js';
import { startQuietProcessor } from '../harness/quietProcessor.js';
import type { Line } from '../harness/trial.js';

export const metrics: Line = async (trial) => {
  const objects = trial.scaled(10_000);
  const main = { TickSeconds: 1, Defaults: { BronzeMaxFileAgeHours: 0.0003 } };
  const processor = await startQuietProcessor(trial, await startBlobs(trial), objects, main);
  await processor.until(() => processor.actions.filter(({ type }) => type === 'report').length >= objects, 200);
  const { length } = await processor.scrape();
  await processor.rest();

  const { cpuMs } = await trial.paired({
    async cpuMs() {
      const before = await processor.usage();
      await processor.scrape();
      return ((await processor.usage()).cpuSeconds - before.cpuSeconds) * 1000;
    },
  });
  return [
    { what: `CPU of a scrape with ${objects} objects, each with an open report`, value: median(cpuMs), unit: 'ms' },
    { what: 'its size', value: length / 1e6, unit: 'MB' },
  ];
};
