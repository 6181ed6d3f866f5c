import { describeDiagnostic, describeLocation } from '../config/diagnostics.js';
import { count } from '../core/util/text.js';
import { readScenarios } from '../replay/scenario/readScenarios.js';
import { describeDifference, runScenario, resultJson, type ScenarioResult } from '../replay/scenario/runScenario.js';
import { EXIT, printResult, printStderr, printText, type CommonOptions } from './output.js';

function linesOf(result: ScenarioResult): string[] {
  const { name, at } = result.scenario;
  return result.passed
    ? [`ok      ${name}`]
    : [`FAILED  ${name} (${describeLocation(at)})`, ...describeDifference(result).map((line) => `  ${line}`)];
}

export async function test(paths: string[], { config, json }: CommonOptions): Promise<number> {
  const scenarios = readScenarios(paths, config);
  for (const { diagnostics } of new Set(scenarios.map((scenario) => scenario.config)))
    for (const found of diagnostics) if (found.level === 'warning') printStderr(describeDiagnostic(found));

  let failed = 0;
  for (const scenario of scenarios) {
    const result = await runScenario(scenario);
    if (!result.passed) failed++;
    printResult({ json }, [resultJson(result)], linesOf(result));
  }
  if (!json)
    printText(`\n${count(scenarios.length, 'scenario')}: ${scenarios.length - failed} passed, ${failed} failed.`);
  return failed > 0 ? EXIT.failed : EXIT.done;
}
