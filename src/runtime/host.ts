import type { AppServer } from '../http/server.js';
import { Reloads } from '../streams/reloads.js';

/** What a processor leaves to the next when the configuration is reloaded. */
export class Host {
  readonly reloads = new Reloads();
  server?: AppServer;
}
