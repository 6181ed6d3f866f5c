import { scriptsOf, type FabricItem, type ObjectOrGroup, type ScriptSettings } from '../core/model/settings.js';
import { LandfallError } from '../core/util/errors.js';
import { FabricApi } from '../effects/fabric/api.js';
import { findItem, itemKey } from '../effects/fabric/names.js';
import { findSqlEndpoint } from '../effects/fabric/sqlEndpoints.js';
import { scriptId, scriptProblem } from '../effects/scripts/inspect.js';
import type { Resources } from '../runtime/resources.js';
import { PROBE_TIMEOUT_MS, withTimeout } from '../timeout.js';
import type { Probe } from './probe.js';

async function tryScript(script: ScriptSettings): Promise<string> {
  const problem = await scriptProblem(script);
  if (problem) throw new LandfallError(`it ${problem}`);
  return 'parsed, not run';
}

async function tryItem(api: FabricApi, item: FabricItem): Promise<string> {
  await withTimeout(2 * PROBE_TIMEOUT_MS, async ({ signal }) =>
    item.type === 'lakehouse'
      ? findSqlEndpoint(api, item, signal)
      : api.call(await findItem(api, item, signal), { signal }),
  );
  return item.type === 'lakehouse' ? 'its SQL endpoint was found, not refreshed' : 'found, not run';
}

/** One probe for each script and Fabric item, however many objects share it. */
export function stepProbes({ credential }: Resources, objects: readonly ObjectOrGroup[]): Probe[] {
  const api = new FabricApi(credential, { tries: 2 });
  const probes = new Map<string, Probe>();
  for (const { script } of objects.flatMap(scriptsOf)) {
    probes.set(scriptId(script), {
      subject: 'script',
      target: script.name,
      auth: 'folder',
      run: () => tryScript(script),
    });
  }
  const items = objects.flatMap((object) => [
    object.preNotebook,
    object.sqlEndpoint,
    object.postNotebook,
    object.postPipeline,
  ]);
  for (const item of items.filter((each) => each !== undefined)) {
    const target = `${item.workspace}/${item.name}`;
    probes.set(itemKey(item), { subject: item.type, target, auth: 'identity', run: () => tryItem(api, item) });
  }
  return [...probes.values()];
}
