import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { DEFAULT_FILE } from '../config/load.js';
import { describeError, LandfallError, UsageError } from '../core/util/errors.js';
import { shellWord } from '../core/util/text.js';
import { tableLines } from '../insights/tableLines.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { INBOX, STARTER_FILES, STARTER_MAIN } from './starter.js';

const exists = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Writes the whole project, or nothing if any part of it already exists. */
function writeProject(main: string): string[] {
  const directory = dirname(main);
  const files = Object.entries({ [basename(main)]: STARTER_MAIN, ...STARTER_FILES });
  // Existing folders count too, because their contents would become part of the new project.
  const existing = [basename(main), 'Connections', 'Objects', `${INBOX}/orders.csv`].filter((name) =>
    exists(join(directory, name)),
  );
  if (existing.length > 0) {
    throw new UsageError(
      `${directory} already contains ${existing.join(', ')}. Nothing was written. Choose a new folder: landfall init DIR`,
    );
  }
  const missing = files.filter(([name]) => !exists(join(directory, name)));
  for (const [name] of missing) mkdirSync(dirname(join(directory, name)), { recursive: true });
  for (const [name, text] of missing) writeFileSync(join(directory, name), text, { flag: 'wx' });
  return missing.map(([name]) => name);
}

function nextSteps(main: string): string[] {
  const directory = relative(process.cwd(), dirname(main));
  const flag = basename(main) === DEFAULT_FILE ? '' : ` -c ${shellWord(basename(main))}`;
  const steps = [
    [`landfall pull${flag}`, `# lands ${INBOX}/orders.csv in lakehouse/`],
    [`landfall run${flag}`, `# keeps watching: change ${INBOX}/orders.csv, and it lands again`],
    [`landfall config show${flag}`, '# every setting, and where it comes from'],
  ];
  return [...(directory ? [`cd ${shellWord(directory)}`] : []), ...tableLines(steps)];
}

export function init(
  directory: string | undefined,
  { config: [name = DEFAULT_FILE, ...others] = [], json }: CommonOptions,
): number {
  if (others.length > 0 || !/\.ya?ml$/i.test(name))
    throw new UsageError('init writes one main file, in YAML. Give -c only once, for example -c example.yaml.');
  const main = resolve(directory ?? '.', name);
  let files: string[];
  try {
    files = writeProject(main);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new LandfallError(`The project cannot be written to ${dirname(main)}: ${describeError(error)}`);
  }
  const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
  const lines = [`Wrote a project to ${dirname(main)}:`, ...indented(files), '', 'Next:', ...indented(nextSteps(main))];
  printResult({ json }, [{ directory: dirname(main), files }], lines);
  return EXIT.done;
}
