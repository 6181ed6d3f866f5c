import { printable } from '../../../core/util/text.js';
import { fileError, MAX_NESTING, TOO_DEEP } from '../messages.js';
import type { LocalFile } from '../rows.js';
import { localName } from '../xmlEvents.js';
import { XmlParser, type Attributes } from '../xmlParser.js';
import type { ZipMember } from '../zipArchive.js';

/** Small, so that a parse ends soon after it has enough. */
const SLICE_CHARACTERS = 4096;

export interface PartEvents {
  /** Names come without a namespace prefix, so transitional and strict workbooks look the same. */
  open(name: string, attributes: Attributes, parent: string | undefined): void;
  text?(text: string, element: string | undefined): void;
  close?(name: string): void;
  /** As for `XmlParser`. */
  takeChildren?(text: string, start: number, parent: string | undefined): number;
  /** Ends the parse early. */
  hasEnough?(): boolean;
}

/** One XML file in a workbook. */
export class XmlPart {
  constructor(
    private readonly member: ZipMember,
    /** What an error is about. */
    private readonly file: LocalFile,
    private readonly signal: AbortSignal | undefined,
  ) {}

  get size(): number {
    return this.member.size;
  }

  async *text(): AsyncGenerator<string> {
    const decoder = new TextDecoder('utf-8', { fatal: true });
    for await (const bytes of this.member.read(this.file)) {
      this.signal?.throwIfAborted();
      let chunk;
      try {
        chunk = decoder.decode(bytes, { stream: true });
      } catch {
        throw this.damaged('it is not UTF-8');
      }
      yield chunk;
    }
  }

  async parse(events: PartEvents): Promise<void> {
    const path: string[] = [];
    const parser = new XmlParser({
      open: (tag, attributes) => {
        const name = localName(tag);
        events.open(name, attributes, path.at(-1));
        if (path.push(name) > MAX_NESTING) throw fileError(this.file, undefined, TOO_DEEP);
      },
      text: (text) => events.text?.(text, path.at(-1)),
      close() {
        const name = path.pop() ?? '';
        events.close?.(name);
      },
      takeChildren: (text, start) => events.takeChildren?.(text, start, path.at(-1)) ?? start,
      error: (cause) => {
        throw this.damaged(cause);
      },
    });
    for await (const chunk of this.text()) {
      for (let at = 0, end; at < chunk.length; at = end) {
        // A tag that is split takes the parser's slow way.
        end = chunk.indexOf('<', at + SLICE_CHARACTERS);
        if (end < 0) end = chunk.length;
        parser.write(chunk.slice(at, end));
        if (events.hasEnough?.()) return;
      }
    }
    parser.close();
  }

  private damaged(cause: string): Error {
    return damagedError(this.file, `${this.member.name} is not valid XML: ${cause}`);
  }
}

export const damagedError = (file: LocalFile, cause: string, row?: number): Error =>
  fileError(file, row, `The workbook is damaged: ${printable(cause)}.`);
