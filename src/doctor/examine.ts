import pLimit from 'p-limit';
import { activeObjects } from '../config/load.js';
import type { Resources } from '../runtime/resources.js';
import { describeServiceError } from '../storage/azureErrors.js';
import { hintFor } from './hints.js';
import { hubProbe } from './hub.js';
import { placeProbe } from './places.js';
import type { Probe, Subject } from './probe.js';
import { secretProbes } from './secrets.js';
import { sourceProbes } from './sources.js';
import { stepProbes } from './steps.js';

const PROBES_AT_ONCE = 64;

interface Finding {
  subject: Subject;
  target: string;
  ok: boolean;
  /** What worked, or what went wrong. */
  detail: string;
  mend?: string;
}

async function findingOf(probe: Probe): Promise<Finding> {
  const { subject, target } = probe;
  try {
    return { subject, target, ok: true, detail: await probe.run() };
  } catch (error) {
    const detail = describeServiceError(error);
    return { subject, target, ok: false, detail, mend: hintFor(probe, detail) };
  }
}

/** Tries all that a configuration names, with the real credentials. */
export function examine(resources: Resources): Promise<Finding[]> {
  const { config } = resources;
  const probes = [
    ...secretProbes(resources),
    ...sourceProbes(resources, activeObjects(config)),
    ...stepProbes(resources, activeObjects(config)),
    ...(config.bronze ? [placeProbe(resources, 'bronze', config.bronze)] : []),
    placeProbe(resources, 'state', config.state),
    ...(config.hub ? [hubProbe(resources, config.hub)] : []),
  ];
  return pLimit(PROBES_AT_ONCE).map(probes, findingOf);
}
