import { expect, it } from 'vitest';
import { emptyState, type ObjectState } from '../../../src/core/ledger/state.js';
import type { ObjectSettings } from '../../../src/core/model/settings.js';
import { isScriptDue, skipsScript } from '../../../src/core/policy/tasks.js';

const hourly = { after: (ms: number) => ms + 3_600_000 };
const scripted = (settings: object) => ({ script: {}, ...settings }) as ObjectSettings;
const stateWith = (known: object): ObjectState => ({ ...emptyState(), watchedSinceMs: 0, ...known });

it('starts a script after its pre step only where it has a schedule', () => {
  const prepared = stateWith({ prepared: true });
  expect(isScriptDue(scripted({ preNotebook: {}, runSchedule: hourly }), prepared, 0)).toBe(true);
  expect(isScriptDue(scripted({ preNotebook: {} }), prepared, 0)).toBe(false);
});

it('leaves a script untried unless it is due, or its run is still to be finished', () => {
  const object = scripted({ runSchedule: hourly });
  expect(skipsScript(object, stateWith({}), 1)).toBe(true);
  expect(skipsScript(object, stateWith({}), 3_600_000)).toBe(false);
  expect(skipsScript(object, stateWith({ plan: {} }), 1)).toBe(false);
  expect(skipsScript(object, stateWith({ unpublished: [{}] }), 1)).toBe(false);
  expect(skipsScript(scripted({ script: undefined }), stateWith({}), 1)).toBe(false);
});
