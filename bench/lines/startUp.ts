import { median } from '../../src/core/util/statistics.js';
import { inRepository, MAIN, timed } from '../harness/commands.js';
import { short } from '../harness/figures.js';
import type { Line } from '../harness/trial.js';

export const startUp: Line = async (trial) => {
  const cwd = inRepository('examples/demo');
  const node =
    (...args: string[]) =>
    async () =>
      (await timed(process.execPath, args, { cwd })).seconds;
  const { bare, help, validate } = await trial.paired({
    bare: node('-e', '0'),
    help: node(MAIN, '--help'),
    validate: node(MAIN, 'validate'),
  });
  const beyondNode = (seconds: number[]) => ({
    value: median(seconds.map((value, pair) => value - bare[pair]!)),
    unit: 's',
    detail: `${short(median(seconds))} against ${short(median(bare))} s`,
  });
  return [
    { what: '--help, beyond node -e 0', ...beyondNode(help), atMost: 0.3 },
    { what: 'validate, beyond the same', ...beyondNode(validate), atMost: 0.6 },
  ];
};
