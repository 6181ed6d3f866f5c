import type { AccountAccess } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';

/** For each request. A cold sign-in takes a few seconds. */
export const ANSWER_MS = 15 * SECOND_MS;

export type Subject = 'secret' | 'source' | 'bronze' | 'state' | 'hub' | 'script' | 'notebook';

/** How something is reached, which decides what a refusal asks for. */
export type AuthMethod = 'folder' | 'identity' | 'secret' | 'onelake';

export const authOf = (access: AccountAccess): AuthMethod => ('secret' in access ? 'secret' : 'identity');

export const describeContainer = (access: AccountAccess, container: string): string =>
  'secret' in access ? `${container} (secret ${access.secret})` : `${access.url}/${container}`;

export interface Probe {
  subject: Subject;
  target: string;
  auth: AuthMethod;
  /** Resolves with what worked. */
  run(): Promise<string>;
}
