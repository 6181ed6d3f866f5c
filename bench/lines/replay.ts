import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gauged, inRepository, timed } from '../harness/commands.js';
import { writeWorkload } from '../harness/eventLogs.js';
import { peakOf, ratioOf } from '../harness/figures.js';
import type { Line, Trial } from '../harness/trial.js';

const RELEASE = '872c563';

/** Builds the last release from git, with today's dependencies. Returns its command. */
async function buildRelease(trial: Trial): Promise<string> {
  const cwd = trial.folder();
  const archive = join(cwd, 'release.tar');
  await timed('git', ['archive', '--output', archive, RELEASE, 'src', 'package.json', 'tsconfig.json'], {
    cwd: inRepository(''),
  });
  await timed('tar', ['-xf', archive], { cwd });
  symlinkSync(inRepository('node_modules'), join(cwd, 'node_modules'));
  await timed(process.execPath, ['node_modules/typescript/bin/tsc', '--noCheck'], { cwd });
  return join(cwd, 'dist/cli/main.js');
}

export const replay: Line = async (trial) => {
  const workload = { objects: 1000, days: trial.scaled(365) };
  const learned = writeWorkload(trial, { ...workload, isLearned: true });
  // The release learns nothing, and with its default limit it would spend its time on a report a day.
  const limited = writeWorkload(trial, workload);
  const release = await buildRelease(trial);
  const runs = await trial.paired({
    ours: () => learned.replay(),
    parsing: () => gauged([inRepository('bench/baselines/parseLines.mjs'), learned.log], learned),
    release: () => learned.replay(release),
    quietRelease: () => limited.replay(release),
  });
  return [
    {
      what: `replay --json of ${learned.events} events with default settings, against JSON.parse of each line`,
      ...ratioOf('seconds', runs.ours, runs.parsing),
      atMost: 14,
    },
    { what: `the same of ${RELEASE}`, ...ratioOf('seconds', runs.release, runs.parsing) },
    {
      what: `the replay against ${RELEASE}`,
      ...ratioOf('seconds', runs.ours, runs.release),
      atMost: 1.25,
    },
    {
      what: 'the same, against that release with an age limit that raises no report',
      ...ratioOf('seconds', runs.ours, runs.quietRelease),
    },
    { what: 'peak memory', ...peakOf(runs.ours), atMost: 300 },
  ];
};
