import { describeLocation } from '../../config/diagnostics.js';
import { Router } from '../../core/events/router.js';
import { count } from '../../core/util/text.js';
import { compare, expectationOf, isMet, type Pairing } from './compare.js';
import { eventOf, play } from './play.js';
import type { Expected, Scenario } from './scenario.js';
import { flow, writtenExpectation } from './written.js';

/** How many matching actions are shown on each side of a difference. */
const CONTEXT = 2;

export interface ScenarioResult {
  scenario: Scenario;
  passed: boolean;
  pairings: Pairing<Scenario['expected'][number]>[];
}

export async function runScenario(scenario: Scenario): Promise<ScenarioResult> {
  const lastExpectedMs = scenario.expected.findLast(({ atMs }) => atMs !== undefined)?.atMs;
  const pairings = compare(scenario.expected, await play(scenario, lastExpectedMs));
  return { scenario, passed: pairings.every(isMet), pairings };
}

/** Notes on the most common causes of a failed scenario. */
function notesOn({ object, steps }: Scenario): string[] {
  if (!object.active) return [`${object.id} is switched off.`];
  const router = new Router([object]);
  return steps.flatMap((step, index) => {
    const event = eventOf(object, step, index);
    if (router.route(event).length > 0) return [];
    return `The step on line ${step.line} does not reach ${object.id}: ${router.explainMiss(event)}.`;
  });
}

/** As a diff: `-` was expected and did not happen, `+` happened instead. */
export function describeDifference({ scenario, pairings }: ScenarioResult): string[] {
  const entry = (expected: Expected) => flow(writtenExpectation(expected, scenario.object.timeZone));
  const lines: string[] = [];
  let hidden = 0;
  const flushHidden = () => {
    if (hidden > 0) lines.push(`  … ${count(hidden, 'action')} as expected`);
    hidden = 0;
  };
  pairings.forEach((pairing, index) => {
    const { expected, actual, keys } = pairing;
    if (pairings.slice(Math.max(index - CONTEXT, 0), index + CONTEXT + 1).every(isMet)) {
      hidden++;
      return;
    }
    flushHidden();
    if (expected && !isMet(pairing)) {
      const where = describeLocation({ file: scenario.at.file, line: expected.line });
      lines.push(`- ${entry(expected)}  # ${actual ? `differs in ${keys.join(', ')}` : 'did not happen'}, ${where}`);
    }
    if (actual)
      lines.push(
        `${isMet(pairing) ? ' ' : '+'} ${entry(expectationOf(actual, expected))}${expected ? '' : '  # not expected'}`,
      );
  });
  flushHidden();
  return [...lines, ...notesOn(scenario)];
}

export function resultJson({ scenario, passed, pairings }: ScenarioResult): object {
  const differences = pairings
    .filter((pairing) => !isMet(pairing))
    .map(({ expected, actual, keys }) => ({
      line: expected?.line ?? null,
      expected: expected ? writtenExpectation(expected, scenario.object.timeZone) : null,
      actual: actual ?? null,
      keys,
    }));
  return { name: scenario.name, file: scenario.at.file, line: scenario.at.line, passed, differences };
}
