import { pino } from 'pino';
import { describeDiagnostic } from '../config/diagnostics.js';
import type { Config } from '../config/load.js';
import type { Logger, LogLevel } from '../core/model/ports.js';
import { redact } from '../core/util/redact.js';
import { printable } from '../core/util/text.js';

function forPeople(line: string): string {
  const { level, time, msg, ...fields } = JSON.parse(line) as { level: string; time: string; msg: string };
  const details = Object.entries(fields).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return `${printable(`${time.slice(0, 19)}Z ${level} ${msg}${details.length > 0 ? ` (${details.join(' ')})` : ''}`)}\n`;
}

/** Logs to standard error, as JSON lines or as text. */
export function createLogger(level: LogLevel, format: 'json' | 'text'): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: (line) => void process.stderr.write(redact(format === 'json' ? line : forPeople(line))) },
  );
}

const logged = new Set<string>();

/** Logs each of the configuration's warnings once per process, however many files repeat it. */
export function logWarnings(config: Config, logger: Logger): void {
  for (const diagnostic of config.diagnostics) {
    const isNew = () => logged.size < logged.add(`${diagnostic.key?.toLowerCase() ?? ''} ${diagnostic.message}`).size;
    if (diagnostic.level === 'warning' && isNew())
      logger.warn({}, describeDiagnostic(diagnostic).replace(' warning:', ''));
  }
}
