import type { HoldReason } from '../ledger/facts.js';
import type { HeldFile, ObjectState } from '../ledger/state.js';
import type { CheckInput } from '../model/checkInput.js';
import { lastArrivalMs } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { isSparkPart } from '../policy/select.js';
import { listSome, shellWord } from '../util/text.js';

/** A file of a hold. Its age is set if it is stale or left over. */
interface Judged {
  size: number | null;
  ageMs?: number;
  ageHours?: number;
}

interface HoldRule {
  isCause: (file: Judged) => boolean;
  /** A clause, which the names of those files follow. */
  why: string;
  /** The settings under which the older parts of a set would not hold it. */
  limit?: string;
  /** A change of settings ends a hold that the new settings would not have made, and so does Spark's `_SUCCESS`. */
  stillApplies: (input: CheckInput, held: HeldFile) => boolean;
}

const isOld = ({ ageMs, ageHours }: Judged) => (ageMs ?? ageHours) !== undefined;

export const HOLDS: Record<HoldReason, HoldRule> = {
  stale: {
    isCause: isOld,
    why: 'a file was stale on arrival',
    limit: 'BronzeMaxFileAgeHours, and past half a period MaxSetSpreadHours',
    stillApplies: ({ object }, held) => object.onViolation === 'stop' && held.judgedAgeMs > object.maxAgeMs,
  },
  mixed: {
    isCause: isOld,
    why: 'a part came too long before the newest to be of the same delivery',
    limit: 'MaxSetSpreadHours',
    stillApplies: ({ object, leftovers }) => object.onViolation === 'stop' && leftovers.size > 0,
  },
  empty: {
    isCause: ({ size }) => size === 0,
    why: 'a file is empty',
    stillApplies: (input, held) => !input.object.allowEmpty && !(held.isCause && isSparkPart(input, held)),
  },
};

/** The files because of which the others are held. */
export const causesOf = <File extends Judged>(reason: HoldReason, files: readonly File[]): File[] =>
  files.filter(HOLDS[reason].isCause);

/** An object's held files, as one hold. */
export interface OpenHold {
  reason: HoldReason;
  files: HeldFile[];
  causes: string[];
  /** When the newest file came. */
  arrivedMs: number;
}

export function holdIn({ held }: ObjectState): OpenHold | undefined {
  if (held.size === 0) return undefined;
  const files = [...held.values()];
  const reason = files.find((file) => file.reason !== 'empty')?.reason ?? 'empty';
  const causes = files.flatMap((file) => (file.isCause && file.reason === reason ? file.name : []));
  return { reason, files, causes, arrivedMs: lastArrivalMs(files) };
}

export const releaseCommand = ({ id }: { id: string }): string => `landfall approve ${shellWord(id)}`;

export const describeHoldCause = ({ reason, causes }: { reason: HoldReason; causes: readonly string[] }): string =>
  `${HOLDS[reason].why} (${listSome(causes, String)})`;

/** Why the load is held, and the ways out. */
export function describeHold(object: ObjectSettings, hold: OpenHold): string {
  const { limit } = HOLDS[hold.reason];
  const parts =
    limit !== undefined && hold.causes.length < hold.files.length
      ? ` If the older parts are no part of this delivery, so does deleting what is left over. If they are, raise ${limit}.`
      : '';
  return `The load is held: ${describeHoldCause(hold)}. A good delivery releases it.${parts} To release it now, run: ${releaseCommand(object)}`;
}
