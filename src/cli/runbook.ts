import { describeKnown } from '../config/valueTypes.js';
import { UsageError } from '../core/util/errors.js';
import { readRunbook } from '../insights/runbook.js';
import { EXIT, printJson, printText, type CommonOptions } from './output.js';

export async function runbook({ json }: CommonOptions, kind: string | undefined): Promise<number> {
  const text = await readRunbook();
  const sections = new Map(
    text.split(/^(?=##+ )/m).map((section) => [/^### (\w+)$/m.exec(section)?.[1] ?? '', section]),
  );
  sections.delete('');
  const section = kind === undefined ? text : sections.get(kind.toLowerCase());
  if (section === undefined)
    throw new UsageError(
      `No kind of report is named "${kind ?? ''}". ${describeKnown(kind ?? '', [...sections.keys()])}`,
    );
  // A terminal cannot follow a link to another kind.
  const linked = new Set(Array.from(section.matchAll(/\]\(#(\w+)\)/g), ([, name = '']) => sections.get(name)));
  const markdown = [section, ...(kind === undefined ? [] : linked)].join('').trimEnd();
  if (json) printJson([{ markdown }]);
  else printText(markdown);
  return EXIT.done;
}
