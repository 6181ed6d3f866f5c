/** Excel's own limit is 32,767. */
const MAX_TEXT_LENGTH = 1_000_000;
export const TEXT_TOO_LONG = `A cell has more than ${MAX_TEXT_LENGTH / 1e6} million characters, which is the limit.`;

/** A workbook writes a character that XML cannot hold as `_x000D_`, and the start of such a text as `_x005F_`. */
export const unescapeText = (text: string): string =>
  text.includes('_x')
    ? text.replace(/_x([\da-fA-F]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    : text;

/** Joins the runs of a shared or an inline string. Phonetic runs say how to pronounce it, and are not part of it. */
export class RichText {
  private text = '';
  private isPhonetic = false;

  constructor(private readonly tooLong: () => Error) {}

  /** A phonetic run can have runs of its own. */
  open(name: string, parent: string | undefined): void {
    if (parent === 'si' || parent === 'is') this.isPhonetic = name === 'rPh';
  }

  add(text: string, element: string | undefined): void {
    if (element === 't' && !this.isPhonetic && (this.text += text).length > MAX_TEXT_LENGTH) throw this.tooLong();
  }

  take(): string {
    const { text } = this;
    this.text = '';
    return unescapeText(text);
  }
}
