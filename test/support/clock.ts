import type { CommandOptions } from './landfall.js';

const CLOCK = new URL('shiftedClock.js', import.meta.url);

/** The same options, for a command whose clock starts at `time`. Files that it should see need times of their own. */
export const startingAt = <Options extends CommandOptions>(time: string, options: Options): Options => ({
  ...options,
  env: { ...options.env, NODE_OPTIONS: `${process.env.NODE_OPTIONS} --import=${CLOCK}`, LANDFALL_TEST_NOW: time },
});
