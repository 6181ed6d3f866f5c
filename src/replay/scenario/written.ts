import * as yaml from 'yaml';
import { formatTime } from '../../core/util/timeText.js';
import { md5Of } from './keys.js';
import { EXPECTED_WORDS, type Expected, type Step } from './scenario.js';

/** Includes the offset outside UTC, because a local time occurs twice when the clocks go back. */
export const writtenTime = (ms: number, zone: string): string =>
  formatTime(ms, `yyyy-MM-dd HH:mm:ss${ms % 1000 === 0 ? '' : '.SSS'}${zone === 'UTC' ? '' : 'ZZ'}`, zone);

/** One line of YAML, without the keys that are undefined. */
export const flow = (value: unknown): string =>
  yaml
    .stringify([value], { collectionStyle: 'flow', lineWidth: 0, doubleQuotedAsJSON: true, defaultStringType: 'PLAIN' })
    .trim()
    .slice(2, -2);

export function writtenExpectation(expected: Expected, zone: string): object {
  const { atMs, LateHours, Files, Message } = expected;
  return {
    At: atMs === undefined ? undefined : writtenTime(atMs, zone),
    ...Object.fromEntries(EXPECTED_WORDS.map((key) => [key, expected[key]])),
    LateHours,
    Files: Files?.map((file) => ((file.Size ?? file.AgeHours ?? file.Destination) === undefined ? file.Name : file)),
    Message,
  };
}

export function writtenStep(step: Step, zone: string): object {
  const { verb, atMs, modifiedMs, size, md5, bytesMd5 = md5 } = step;
  return {
    At: writtenTime(atMs, zone),
    [verb]: step.name,
    To: step.to,
    Size: size ?? (verb === 'Renamed' || verb === 'Deleted' ? undefined : 'unknown'),
    // A hand-written log may have any text as an MD5.
    MD5: md5 === undefined ? bytesMd5 && 'none' : md5Of(md5),
    Content: bytesMd5 === md5 ? undefined : bytesMd5,
    Modified: modifiedMs === atMs ? undefined : writtenTime(modifiedMs, zone),
    ETag: step.etag,
    Sequencer: step.sequencer,
  };
}
