import type { Pull } from '../core/model/decision.js';
import { totalBytes } from '../core/model/files.js';
import { count, describeBytes } from '../core/util/text.js';

const REDRAW_MS = 100;

/** A progress line on standard error, redrawn during a pass. Draws nothing unless standard error is a terminal. */
export class Progress {
  private done = 0;
  private files = 0;
  private bytes = 0;
  private totalBytes = 0;
  private readonly timer = process.stderr.isTTY ? setInterval(() => this.draw(), REDRAW_MS) : undefined;

  constructor(private readonly objects: number) {}

  readonly listeners = {
    onPull: ({ files }: Pull): void => {
      this.files += files.length;
      this.totalBytes += totalBytes(files);
    },
    onBytes: (bytes: number): void => void (this.bytes += bytes),
    onOutcome: (): void => void (this.done += 1),
  };

  clear(): void {
    if (this.timer) process.stderr.write('\r\x1b[K');
  }

  end(): void {
    clearInterval(this.timer);
    this.clear();
  }

  private draw(): void {
    const copying = `, ${describeBytes(this.bytes)} of ${describeBytes(this.totalBytes)} in ${count(this.files, 'file')}`;
    const line = `${this.done} of ${count(this.objects, 'object')} done${this.files > 0 ? copying : ''}`;
    process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  }
}
