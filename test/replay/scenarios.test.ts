import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { readScenarios } from '../../src/replay/scenario/readScenarios.js';
import { describeDifference, runScenario } from '../../src/replay/scenario/runScenario.js';

const folders = ['../scenarios', '../../examples/scenarios'].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);

test.each(readScenarios(folders).map((scenario) => [scenario.name, scenario]))('%s', async (_name, scenario) => {
  const result = await runScenario(scenario);
  expect(result.passed, describeDifference(result).join('\n')).toBe(true);
});
