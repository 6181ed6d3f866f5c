#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { CommanderError } from 'commander';
import { LandfallError, UsageError } from '../core/util/errors.js';
import { redact } from '../core/util/redact.js';
import { printable } from '../core/util/text.js';
import { flushed } from './flushed.js';
import { EXIT } from './output.js';
import { createProgram } from './program.js';

function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  const unexpected = error instanceof Error ? (error.stack ?? error.message) : String(error);
  const text = error instanceof LandfallError ? error.message : `Unexpected failure: ${unexpected}`;
  process.stderr.write(`${redact(text).split('\n').map(printable).join('\n')}\n`);
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

// V8 sees a file's first rows kept as a sample, and would create all later ones among the long-lived objects.
setFlagsFromString('--no-allocation-site-pretenuring');
// Node's own handler would print the whole error, and an SDK's error carries its request.
process.on('uncaughtException', (error) => process.exit(reportError(error)));
// A reader that closes the pipe early, as `head` does, must not interrupt a copy.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

let status: number = EXIT.done;
await createProgram((finished) => (status = finished))
  .parseAsync()
  .catch((error: unknown) => (status = reportError(error)));
await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
// The Event Hubs SDK can leave a timer behind that would keep the process alive.
process.exit(status);
