import { describeDiagnostic, describeLocation } from '../config/diagnostics.js';
import { count, printable } from '../core/util/text.js';
import { readScenarios } from '../replay/scenario/readScenarios.js';
import { describeDifference, judge, verdictJson, type Verdict } from '../replay/scenario/verdict.js';
import { EXIT, print, printJson, type CommonOptions } from './output.js';

function printVerdict(verdict: Verdict): void {
  const { name, at } = verdict.scenario;
  const lines = verdict.passed
    ? [`ok      ${name}`]
    : [`FAILED  ${name} (${describeLocation(at)})`, ...describeDifference(verdict).map((line) => `  ${line}`)];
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
    const verdict = await judge(scenario);
    if (!verdict.passed) failed++;
    if (json) printJson(verdictJson(verdict));
    else printVerdict(verdict);
  }
  if (!json) print(`\n${count(scenarios.length, 'scenario')}: ${scenarios.length - failed} passed, ${failed} failed.`);
  return failed > 0 ? EXIT.failed : EXIT.done;
}
