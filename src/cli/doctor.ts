import { loadConfig } from '../config/load.js';
import { count } from '../core/util/text.js';
import { examine } from '../doctor/examine.js';
import { createLogger } from '../runtime/logger.js';
import { Resources } from '../runtime/resources.js';
import { EXIT, print, printJson, tableLines, type CommonOptions } from './output.js';

export async function doctor({ config: files, json }: CommonOptions): Promise<number> {
  const config = loadConfig(files);
  const logger = createLogger(config.logLevel, json ? 'json' : 'text');
  const findings = await examine(new Resources(config, { logger }));
  const failed = findings.filter(({ ok }) => !ok).length;
  if (json) printJson({ ok: failed === 0, findings });
  else {
    const rows = findings.flatMap(({ ok, subject, target, detail, mend }) => [
      [ok ? 'ok' : 'FAILED', subject, `${target}: ${detail}`],
      ...(mend ? [['', '', mend]] : []),
    ]);
    tableLines(rows).forEach(print);
    print(failed === 0 ? 'All is well.' : `${failed} of ${count(findings.length, 'probe')} failed.`);
  }
  return failed === 0 ? EXIT.done : EXIT.failed;
}
