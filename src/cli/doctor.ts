import { loadConfig } from '../config/load.js';
import { count } from '../core/util/text.js';
import { examine } from '../doctor/examine.js';
import { tableLines } from '../insights/tableLines.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

export async function doctor(options: CommonOptions): Promise<number> {
  const findings = await examine(resourcesFor(loadConfig(options.config, { hostKeyOptional: true }), options));
  const failed = findings.filter(({ ok }) => !ok).length;
  const rows = findings.flatMap(({ ok, subject, target, detail, mend, notes = [] }) => [
    [ok ? 'ok' : 'FAILED', subject, `${target}: ${detail}`],
    ...(mend ? [['', '', mend]] : []),
    ...notes.map((note) => ['note', subject, note]),
  ]);
  const verdict = failed === 0 ? 'All is well.' : `${failed} of ${count(findings.length, 'probe')} failed.`;
  printResult(options, [{ ok: failed === 0, findings }], [...tableLines(rows), verdict]);
  return failed === 0 ? EXIT.done : EXIT.failed;
}
