import { setTimeout as sleep } from 'node:timers/promises';
import { startBlobs } from '../harness/blobs.js';
import { ratio } from '../harness/figures.js';
import { startQuietProcessor } from '../harness/quietProcessor.js';
import type { Line } from '../harness/trial.js';

const TICK_MS = 50;
const TICKS = 60;
const CHECKS = 'landfall_checks_total';

export const idleTick: Line = async (trial) => {
  const objects = trial.scaled(1000);
  const blobs = await startBlobs(trial);
  // Every object has a scheduled check, and none is due.
  const main = { TickSeconds: TICK_MS / 1000, Defaults: { BronzeMaxFileAgeHours: 26 } };
  const large = await startQuietProcessor(trial, blobs, 10 * objects, main);
  const small = await startQuietProcessor(trial, blobs, objects, main);

  const cpuMsPerTick = (processor: typeof large) => async () => {
    const before = await processor.usage();
    await sleep(TICKS * TICK_MS);
    return (((await processor.usage()).cpuSeconds - before.cpuSeconds) * 1000) / TICKS;
  };
  const checksBefore = await large.metric(CHECKS);
  // Otherwise, collecting the garbage from start-up would count towards the ticks.
  for (const processor of [large, small]) await processor.usage({ collect: true }).then(processor.rest);
  const { many, few } = await trial.paired({ many: cpuMsPerTick(large), few: cpuMsPerTick(small) });
  return [
    {
      what: `CPU of an idle tick with ${10 * objects} objects, against ${objects}`,
      ...ratio(many, few, 'ms'),
      atMost: 1.5,
    },
    { what: 'checks that idle ticks started', value: (await large.metric(CHECKS)) - checksBefore, unit: '', atMost: 0 },
    { what: 'peak memory', value: (await large.usage()).peakMb, unit: 'MB' },
  ];
};
