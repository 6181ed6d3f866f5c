import { ConfigError, describeDiagnostic, Diagnostics, type Diagnostic } from '../config/diagnostics.js';
import { activeObjects, explainConfig, type Config } from '../config/load.js';
import type { ResolvedObject } from '../config/resolveObject.js';
import { count } from '../core/util/text.js';
import { scriptId, scriptProblem } from '../effects/scripts/inspect.js';
import { EXIT, print, printJson, type CommonOptions } from './output.js';

/** Checked here instead of at load time, so that one broken script does not stop `run` for the other objects. */
async function checkScripts(objects: readonly ResolvedObject[], diagnostics: Diagnostics): Promise<void> {
  const problems = new Map<string, string | undefined>();
  for (const { settings, draft } of objects.filter(({ settings }) => settings.active)) {
    const scripts = [
      ['ScriptName', settings.script],
      ['PostBronzeScript', settings.postScript],
    ] as const;
    for (const [key, script] of scripts) {
      if (!script) continue;
      const id = scriptId(script);
      if (!problems.has(id)) problems.set(id, await scriptProblem(script));
      const problem = problems.get(id);
      if (problem) diagnostics.error(draft.at(key), key, `The script ${script.name} ${problem}.`);
    }
  }
}

async function collectDiagnostics(
  files: string[] | undefined,
): Promise<{ config?: Config; diagnostics: readonly Diagnostic[] }> {
  try {
    const { config, objects, groups } = explainConfig(files);
    const found = new Diagnostics();
    for (const each of config.diagnostics) found.add(each.level, each, each.key, each.message);
    await checkScripts([...objects, ...groups], found);
    found.throwIfErrors();
    return { config, diagnostics: config.diagnostics };
  } catch (error) {
    if (error instanceof ConfigError) return { diagnostics: error.diagnostics };
    throw error;
  }
}

export async function validate({ config: files, json, strict }: CommonOptions & { strict?: boolean }): Promise<number> {
  const { config, diagnostics } = await collectDiagnostics(files);
  const countOf = (level: Diagnostic['level']) => diagnostics.filter((each) => each.level === level).length;
  const valid = config !== undefined && !(strict && countOf('warning') > 0);
  if (json) printJson({ valid, objects: config?.objects.map(({ id }) => id), diagnostics });
  else {
    const printLine = valid ? print : (line: string) => void process.stderr.write(`${line}\n`);
    diagnostics.map(describeDiagnostic).forEach(printLine);
    const size = config && `${count(config.objects.length, 'object')} (${activeObjects(config).length} active)`;
    const found = [size ?? count(countOf('error'), 'error'), count(countOf('warning'), 'warning')].join(', ');
    printLine(`The configuration is ${valid ? 'valid' : config ? 'rejected by --strict' : 'not valid'}: ${found}.`);
  }
  return valid ? EXIT.done : EXIT.usage;
}
