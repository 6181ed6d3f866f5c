import { closeSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { fileError } from '../messages.js';
import type { LocalFile } from '../rows.js';
import { RichText, TEXT_TOO_LONG, unescapeText } from './richText.js';
import type { XmlPart } from './xmlPart.js';

/** A text as nearly all are written. The limit keeps it under that of a cell. */
const PLAIN_TEXT = /<si><t(?: xml:space="preserve")?>([^<&]{0,32767})<\/t><\/si>/y;
const MEMORY_BYTES = 8e6;
const MAX_STRINGS = 50_000_000;
const MAX_BYTES = 4e9;

/**
 * A workbook's texts, which its cells refer to by number. There can be millions, so they are kept as UTF-8, and those
 * that do not fit in memory go to a scratch file. The frequent ones come first, because texts are listed as they appear.
 */
export class SharedStrings {
  private head = Buffer.alloc(0);
  private headBytes = 0;
  private spill?: number;
  private unwritten = '';
  /** Where each text starts, and the last one ends. */
  private offsets = new Uint32Array(1024);
  private count = 0;
  longestBytes = 0;

  constructor(
    private readonly file: LocalFile,
    private readonly scratchPath: string,
    private readonly memoryBytes = MEMORY_BYTES,
  ) {}

  async read(part: XmlPart): Promise<void> {
    this.head = Buffer.allocUnsafe(Math.min(part.size, this.memoryBytes));
    const rich = new RichText(() => fileError(this.file, undefined, TEXT_TOO_LONG));
    await part.parse({
      open: (name, _, parent) => rich.open(name, parent),
      text: (text, element) => rich.add(text, element),
      close: (name) => (name === 'si' ? this.add(rich.take()) : undefined),
      takeChildren: (text, start, parent) => {
        let end = (PLAIN_TEXT.lastIndex = start);
        for (let found; parent === 'sst' && (found = PLAIN_TEXT.exec(text)); end = PLAIN_TEXT.lastIndex)
          this.add(unescapeText(found[1] ?? ''));
        return end;
      },
    });
    this.write();
  }

  at(index: number): string | undefined {
    if (!(Number.isInteger(index) && index >= 0 && index < this.count)) return undefined;
    const [start, end] = [this.offsets[index] ?? 0, this.offsets[index + 1] ?? 0];
    if (end <= this.headBytes || this.spill === undefined) return this.head.toString('utf8', start, end);
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.toString('utf8', 0, readSync(this.spill, bytes, 0, bytes.length, start - this.headBytes));
  }

  bytesAt(index: number): number {
    return Math.max((this.offsets[index + 1] ?? 0) - (this.offsets[index] ?? 0), 0);
  }

  close(): void {
    if (this.spill === undefined) return;
    closeSync(this.spill);
    rmSync(this.scratchPath);
  }

  private add(written: string): void {
    // Half a surrogate pair would otherwise join the half that starts the next text.
    const text = /[\ud800-\udfff]/.test(written) ? Buffer.from(written).toString() : written;
    const start = this.offsets[this.count] ?? 0;
    const end = start + Buffer.byteLength(text);
    if (++this.count > MAX_STRINGS || end > MAX_BYTES) {
      const limit = `${MAX_STRINGS / 1e6} million different texts, or ${MAX_BYTES / 1e9} GB of them`;
      throw fileError(this.file, undefined, `It has more than ${limit}, which is the limit.`);
    }
    if (this.count === this.offsets.length) {
      const longer = new Uint32Array(Math.ceil(this.count * 1.5));
      longer.set(this.offsets);
      this.offsets = longer;
    }
    this.offsets[this.count] = end;
    this.longestBytes = Math.max(this.longestBytes, end - start);
    if (end <= this.head.length) this.headBytes += this.head.write(text, start);
    else if ((this.unwritten += text).length > 100_000) this.write();
  }

  private write(): void {
    if (this.unwritten !== '') writeFileSync((this.spill ??= openSync(this.scratchPath, 'w+')), this.unwritten);
    this.unwritten = '';
  }
}
