import pLimit from 'p-limit';
import { activeObjects } from '../config/load.js';
import { compareText } from '../core/util/text.js';
import { Intake } from '../runtime/intake.js';
import type { Resources } from '../runtime/resources.js';
import { describeServiceError } from '../storage/azureErrors.js';
import type { SourceProbe } from '../streams/sources/eventSource.js';
import { hintFor } from './hints.js';
import { placeProbe } from './places.js';
import type { Probe } from './probe.js';
import { decryptionProbes, secretProbes } from './secrets.js';
import { sourceProbes } from './sources.js';
import { stepProbes } from './steps.js';
import { tableProbes } from './tables.js';

const PROBES_AT_ONCE = 64;

interface Finding {
  subject: string;
  target: string;
  ok: boolean;
  /** What worked, or what went wrong. */
  detail: string;
  /** The hint. The field's name is part of `doctor --json`. */
  mend?: string;
  notes?: string[];
}

async function findingOf(probe: Probe | (SourceProbe & { subject: string })): Promise<Finding> {
  const { subject, target } = probe;
  const notes: string[] = [];
  const outcome = await probe.run(notes).then(
    (detail) => ({ ok: true, detail }),
    (error: unknown) => {
      const detail = describeServiceError(error);
      return { ok: false, detail, mend: hintFor(probe, detail) };
    },
  );
  return { subject, target, ...outcome, ...(notes.length > 0 && { notes: notes.sort(compareText) }) };
}

/** Tests everything that a configuration names, with the real credentials. */
export function examine(resources: Resources): Promise<Finding[]> {
  const { config } = resources;
  const { sources } = new Intake(resources, activeObjects(config));
  const probes = [
    ...secretProbes(resources, sources),
    ...decryptionProbes(resources),
    ...sourceProbes(resources, activeObjects(config)),
    ...stepProbes(resources, [...activeObjects(config), ...config.groups]),
    ...(config.bronze ? [placeProbe(resources, 'bronze', config.bronze)] : []),
    ...tableProbes(resources, activeObjects(config)),
    placeProbe(resources, 'state', config.state),
    ...sources.flatMap(({ name, probe }) => (probe ? { ...probe, subject: name } : [])),
  ];
  return pLimit(PROBES_AT_ONCE).map(probes, findingOf);
}
