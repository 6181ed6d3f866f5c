import { requireBronze, type Config } from '../config/load.js';
import type { AccountAccess, FabricItem, ObjectSettings, Place } from '../core/model/settings.js';

export type Subject = 'secret' | 'source' | 'bronze' | 'state' | 'script' | 'key' | 'tables' | FabricItem['type'];

/** How something is reached, which decides the hint for a refusal. */
export type AuthMethod = 'folder' | 'identity' | 'secret' | 'onelake' | 'server';

const authOf = (access: AccountAccess): AuthMethod => ('secret' in access ? 'secret' : 'identity');

export function placeAuth(place: Place): AuthMethod {
  if (place.kind === 'folder') return 'folder';
  return place.oneLake ? 'onelake' : authOf(place.access);
}

export const bronzeAuth = (config: Config): AuthMethod => placeAuth(requireBronze(config));

export function sourceAuth({ type, access, server }: ObjectSettings, config: Config): AuthMethod {
  if (server) return 'server';
  if (access) return authOf(access);
  return type === 'folder' ? 'folder' : bronzeAuth(config);
}

export const describeContainer = (access: AccountAccess, container: string): string =>
  'secret' in access ? `${container} (secret ${access.secret})` : `${access.url}/${container}`;

export interface Probe {
  subject: Subject;
  target: string;
  auth: AuthMethod;
  /** Resolves with what worked. What is worth knowing, but no failure, is added to `notes`. */
  run(notes: string[]): Promise<string>;
}
