import type { ObjectPorts } from '../core/model/ports.js';
import type { CheckRequest } from '../core/model/request.js';
import type { ObjectSettings } from '../core/model/settings.js';

/** What one object's checks hand on to each other. */
export interface ObjectContext extends ObjectPorts {
  object: ObjectSettings;
  failures: number;
  abandoned: number;
  /** The request of a check that did not get through. The next check takes it over, whatever asked for that one. */
  unfinished?: CheckRequest;
}

export const contextOf = (object: ObjectSettings, { ledger, source, puller, tasks }: ObjectPorts): ObjectContext => ({
  object,
  ledger,
  source,
  puller,
  tasks,
  failures: 0,
  abandoned: 0,
  unfinished: undefined,
});
