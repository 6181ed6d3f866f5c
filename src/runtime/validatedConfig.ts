import { Diagnostics } from '../config/diagnostics.js';
import { explainConfig, type Config } from '../config/load.js';
import type { ResolvedObject } from '../config/objectDraft.js';
import { scriptsOf, type ObjectOrGroup } from '../core/model/settings.js';
import { scriptId, scriptProblem } from '../effects/scripts/inspect.js';

async function checkScripts(
  objects: readonly ResolvedObject<ObjectOrGroup>[],
  diagnostics: Diagnostics,
): Promise<void> {
  const problems = new Map<string, string | undefined>();
  for (const { settings, draft } of objects.filter(({ settings }) => settings.active)) {
    for (const { key, script } of scriptsOf(settings)) {
      const id = scriptId(script);
      if (!problems.has(id)) problems.set(id, await scriptProblem(script));
      const problem = problems.get(id);
      if (problem) diagnostics.error(draft.at(key), key, `The script ${script.name} ${problem}.`);
    }
  }
}

/** As `loadConfig`, and checks the scripts too. A start does not, so that one broken script stops no other object. */
export async function validatedConfig(files: string[] | undefined): Promise<Config> {
  const { config, objects, groups } = explainConfig(files);
  const found = new Diagnostics();
  for (const each of config.diagnostics) found.add(each.level, each, each.key, each.message);
  await checkScripts([...objects, ...groups], found);
  found.throwIfErrors();
  return config;
}
