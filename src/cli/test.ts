import { describeDiagnostic, describeLocation } from '../config/diagnostics.js';
import { count, printable } from '../core/util/text.js';
import { readScenarios } from '../replay/scenario/readScenarios.js';
import { describeDifference, runScenario, resultJson, type ScenarioResult } from '../replay/scenario/runScenario.js';
import { EXIT, print, printJson, type CommonOptions } from './output.js';

function printResult(result: ScenarioResult): void {
  const { name, at } = result.scenario;
  const lines = result.passed
    ? [`ok      ${name}`]
    : [`FAILED  ${name} (${describeLocation(at)})`, ...describeDifference(result).map((line) => `  ${line}`)];
  lines.map(printable).forEach(print);
}

export async function test(paths: string[], { config, json }: CommonOptions): Promise<number> {
  const scenarios = readScenarios(paths, config);
  for (const { diagnostics } of new Set(scenarios.map((scenario) => scenario.config))) {
    for (const found of diagnostics)
      if (found.level === 'warning') process.stderr.write(`${describeDiagnostic(found)}\n`);
  }

  let failed = 0;
  for (const scenario of scenarios) {
    const result = await runScenario(scenario);
    if (!result.passed) failed++;
    if (json) printJson(resultJson(result));
    else printResult(result);
  }
  if (!json) print(`\n${count(scenarios.length, 'scenario')}: ${scenarios.length - failed} passed, ${failed} failed.`);
  return failed > 0 ? EXIT.failed : EXIT.done;
}
