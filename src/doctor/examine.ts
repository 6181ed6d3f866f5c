import pLimit from 'p-limit';
import { activeObjects } from '../config/load.js';
import type { Resources } from '../runtime/resources.js';
import { describeServiceError } from '../storage/azureErrors.js';
import { mendFor } from './hints.js';
import { hubTrial } from './hub.js';
import { placeTrial } from './places.js';
import type { Subject, Trial } from './probe.js';
import { secretTrials } from './secrets.js';
import { sourceTrials } from './sources.js';
import { stepTrials } from './steps.js';

const TRIALS_AT_ONCE = 64;

interface Finding {
  subject: Subject;
  target: string;
  ok: boolean;
  /** What worked, or what went wrong. */
  detail: string;
  mend?: string;
}

async function findingOf(trial: Trial): Promise<Finding> {
  const { subject, target } = trial;
  try {
    return { subject, target, ok: true, detail: await trial.run() };
  } catch (error) {
    const detail = describeServiceError(error);
    return { subject, target, ok: false, detail, mend: mendFor(trial, detail) };
  }
}

/** Tries all that a configuration names, with the real credentials. */
export function examine(resources: Resources): Promise<Finding[]> {
  const { config } = resources;
  const trials = [
    ...secretTrials(resources),
    ...sourceTrials(resources, activeObjects(config)),
    ...stepTrials(resources, activeObjects(config)),
    ...(config.bronze ? [placeTrial(resources, 'bronze', config.bronze)] : []),
    placeTrial(resources, 'state', config.state),
    ...(config.hub ? [hubTrial(resources, config.hub)] : []),
  ];
  return pLimit(TRIALS_AT_ONCE).map(trials, findingOf);
}
