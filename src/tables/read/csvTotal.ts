import { open } from 'node:fs/promises';
import { fileWarning, quoteValue } from './messages.js';
import type { LocalFile } from './rows.js';

const TAIL_BYTES = 4096;
const TOTAL =
  /^[\s"]*((grand |sub-?)?(totals?|totaal|totale|totaux)|sum|summe|gesamt|gesamtergebnis|eindtotaal)[\s":]*$/i;

/** The last line of a UTF-8 file that has a letter or a digit. */
export async function lastLineOf(path: string): Promise<string> {
  const handle = await open(path);
  try {
    const position = Math.max((await handle.stat()).size - TAIL_BYTES, 0);
    const { buffer, bytesRead } = await handle.read({ buffer: Buffer.alloc(TAIL_BYTES), position });
    const lines = buffer.toString('utf8', 0, bytesRead).split(/[\r\n]/);
    // The first line is the header or an incomplete line.
    return lines.slice(1).findLast((line) => /[\p{L}\p{N}]/u.test(line)) ?? '';
  } finally {
    await handle.close();
  }
}

/** A total row doubles every sum over the table. It is still loaded, because "Total" can also be a name. */
export function totalRowWarning(file: LocalFile, lastRow: readonly string[]): string[] {
  const label = lastRow.find((cell) => /[^\s"]/.test(cell)) ?? '';
  if (!TOTAL.test(label)) return [];
  const start = quoteValue(label.replaceAll('"', '').trim());
  return [fileWarning(file, `Its last row starts with ${start}, and may be a total. It is read like any other row.`)];
}
