import { loadConfig } from '../../src/config/load.js';
import type { Action } from '../../src/core/model/actions.js';
import { replay, type ReplayOptions } from '../../src/replay/replay.js';
import { blobEvent, type BlobEventOptions } from '../standins/events.js';
import { makeProject } from '../support/project.js';

export const at = (time: string) => (time.includes('T') ? time : `2026-03-02T${time.padEnd(8, ':00')}Z`);

export const event = (time: string, name: string, options: Partial<BlobEventOptions> = {}) =>
  blobEvent({ container: 'in', name, time: at(time), ...options });

export const projectText = (objects: object[], main: object = {}) =>
  JSON.stringify({
    Connections: [
      { ConnectionName: 'c', ConnectionType: 'azblob', KeyvaultSecretConnectionstring: 's', Container: 'in' },
    ],
    Objects: objects.map((object) => ({ Connection: 'c', ...object })),
    ...main,
  });

export const configWith = (objects: object[], main?: object) =>
  loadConfig(makeProject(projectText(objects, main)).path('landfall.yaml'), { bronzeOptional: true });

function what(action: Action): string {
  if (action.type === 'report') return `${action.kind} ${action.state}`;
  const files = 'files' in action ? action.files.map(({ name, size }) => `${name}:${size}`) : [];
  return [action.type, ...files].join(' ');
}

/** Each action as its time, its object and what it is. */
export async function timeline(objects: object[], events: object[], options?: ReplayOptions) {
  const { actions } = await replay(configWith(objects), events, options);
  return actions.map(
    (action) => `${action.at.replace('2026-03-02T', '').replace('.000Z', '')} ${action.object} ${what(action)}`,
  );
}
