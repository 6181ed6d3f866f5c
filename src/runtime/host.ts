import * as rx from 'rxjs';
import type { Config } from '../config/load.js';
import type { Trigger } from '../core/model/request.js';
import type { ObjectOrGroup } from '../core/model/settings.js';
import type { AppServer } from '../http/server.js';
import { Reloads } from '../streams/reloads.js';
import type { Step } from './stepSettings.js';

interface RunningStep {
  config: Config;
  object: ObjectOrGroup;
  step: Step;
  interruption: AbortController;
  ended: rx.Subject<void>;
}

/** What a processor leaves to the next when the configuration is reloaded. */
export class Host {
  readonly reloads = new Reloads();
  /** Those of every processor, by object and step. */
  readonly running = new Map<string, RunningStep>();
  /** The checks that a replaced processor asks for when some of its work has ended. */
  readonly followUps = new rx.Subject<Trigger>();
  server?: AppServer;
}
