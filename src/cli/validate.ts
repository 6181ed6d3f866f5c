import { ConfigError, describeDiagnostic, type Diagnostic } from '../config/diagnostics.js';
import { activeObjects } from '../config/load.js';
import { count } from '../core/util/text.js';
import { validatedConfig } from '../runtime/validatedConfig.js';
import { EXIT, printJson, printText, type CommonOptions } from './output.js';

export async function validate({ config: files, json, strict }: CommonOptions & { strict?: boolean }): Promise<number> {
  const found = await validatedConfig(files).catch((error: unknown) => {
    if (error instanceof ConfigError) return error;
    throw error;
  });
  const [config, diagnostics] = [found instanceof ConfigError ? undefined : found, found.diagnostics];
  const countOf = (level: Diagnostic['level']) => diagnostics.filter((each) => each.level === level).length;
  const valid = config !== undefined && !(strict && countOf('warning') > 0);
  if (json) printJson([{ valid, objects: config?.objects.map(({ id }) => id), diagnostics }]);
  else {
    const printLine = valid ? printText : (line: string) => void process.stderr.write(`${line}\n`);
    diagnostics.map(describeDiagnostic).forEach(printLine);
    const size = config && `${count(config.objects.length, 'object')} (${activeObjects(config).length} active)`;
    const counts = [size ?? count(countOf('error'), 'error'), count(countOf('warning'), 'warning')].join(', ');
    printLine(`The configuration is ${valid ? 'valid' : config ? 'rejected by --strict' : 'not valid'}: ${counts}.`);
  }
  return valid ? EXIT.done : EXIT.usage;
}
