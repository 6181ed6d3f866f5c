import { statSync } from 'node:fs';
import { basename, relative, resolve } from 'node:path';
import { describeDiagnostic, Diagnostics } from '../../config/diagnostics.js';
import { filesBelow } from '../../config/project.js';
import { readTree } from '../../config/readTree.js';
import { Section } from '../../config/section.js';
import type { Node } from '../../config/tree.js';
import { describeError, UsageError } from '../../core/util/errors.js';
import { count } from '../../core/util/text.js';
import { readExpected, readSteps, timeReader } from './entries.js';
import { SCENARIO_KEYS } from './keys.js';
import type { Scenario } from './scenario.js';
import { Subjects } from './subject.js';

const SCENARIO = new Section(SCENARIO_KEYS);
const PART_OF_A_CONFIGURATION = /(^|[\\/])(landfall\.ya?ml$|(connections|objects)[\\/])/i;

function readScenario(node: Node, subjects: Subjects, diagnostics: Diagnostics): Scenario | undefined {
  const { at } = node;
  if (node.kind !== 'map') {
    diagnostics.error(at, undefined, 'A scenario is a mapping, with Timeline and Expect.');
    return undefined;
  }
  const layer = SCENARIO.read(node, diagnostics);
  const { Name, From, Until, Timeline, Expect } = layer;
  const subject = subjects.of(layer, at, diagnostics);
  const time = timeReader(subject?.object.timeZone ?? 'UTC', diagnostics);
  const fromMs = time('From', From?.value, From?.at ?? at);
  const steps = readSteps(Timeline?.value ?? [], fromMs, time, diagnostics);
  const startMs = fromMs ?? steps[0]?.atMs;
  const lastMs = Math.max(steps.at(-1)?.atMs ?? -Infinity, fromMs ?? -Infinity);
  const untilMs = time('Until', Until?.value, Until?.at ?? at, startMs === undefined ? undefined : lastMs);
  const expected = readExpected(Expect?.value ?? [], startMs, time, diagnostics);

  if (!Expect) diagnostics.error(at, 'Expect', 'It is missing. List the actions, or write [] if there are none.');
  if (startMs === undefined && !diagnostics.hasErrors) {
    diagnostics.error(at, 'Timeline', 'With no step and no From, the clock never starts.');
  }
  if (Until && untilMs !== undefined && untilMs < lastMs) {
    diagnostics.error(Until.at, 'Until', 'It is before From or the last step.');
  }
  return subject && { ...subject, name: Name?.value ?? basename(at.file), at, fromMs, untilMs, steps, expected };
}

function filesOf(path: string): string[] {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
    const files = filesBelow(path, new Set()).filter((file) => !PART_OF_A_CONFIGURATION.test(relative(path, file)));
    if (files.length > 0) return files;
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${describeError(error)}`);
  }
  throw new UsageError(`The folder ${path} contains no scenarios.`);
}

/** Reads files and folders of scenarios, or throws a `UsageError` that lists every error in them. */
export function readScenarios(paths: readonly string[], configFiles?: readonly string[]): Scenario[] {
  const subjects = new Subjects(configFiles);
  const scenarios: Scenario[] = [];
  const errors = new Set<string>();
  for (const file of new Set(paths.flatMap(filesOf).map((path) => resolve(path)))) {
    const keepErrors = (diagnostics: Diagnostics) => {
      for (const found of diagnostics.all()) if (found.level === 'error') errors.add(describeDiagnostic(found));
    };
    const ofFile = new Diagnostics();
    const tree = readTree(file, ofFile);
    const nodes = tree?.kind === 'list' && tree.items.length > 0 ? tree.items : tree ? [tree] : [];
    keepErrors(ofFile);
    for (const node of nodes) {
      // An unknown key is an error: a typo would make a check that cannot fail.
      const diagnostics = new Diagnostics(file);
      const scenario = readScenario(node, subjects, diagnostics);
      if (scenario) scenarios.push(scenario);
      keepErrors(diagnostics);
    }
  }
  if (errors.size > 0)
    throw new UsageError([`No scenario was run, because of ${count(errors.size, 'error')}:`, ...errors].join('\n'));
  return scenarios;
}
