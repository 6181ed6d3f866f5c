import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';

/** Text that waits longer survives a garbage collection, which then costs more than the write. */
const PENDING_CHARACTERS = 32 * 1024;

/** A scratch file that a parser adds to. The writes are synchronous, so the parser never runs ahead of the disk. */
export class ScratchText {
  readonly path: string;
  private pending = '';

  constructor(scratch: string, extension = '') {
    this.path = join(scratch, randomUUID() + extension);
  }

  add(text: string): void {
    if ((this.pending += text).length >= PENDING_CHARACTERS) this.flush();
  }

  /** Call it before the file is read. */
  flush(): void {
    appendFileSync(this.path, Buffer.from(this.pending));
    this.pending = '';
  }
}
