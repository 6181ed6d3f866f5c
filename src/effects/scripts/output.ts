import type { Readable } from 'node:stream';
import { MAX_MESSAGE_CHARACTERS } from './protocol.js';

/** Calls `onLine` for each line, and truncates very long ones. A progress bar's `\r` also ends a line. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let line = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    chunk.split(/[\r\n]/).forEach((part, index) => {
      if (index > 0) {
        onLine(line);
        line = '';
      }
      line += part.slice(0, MAX_MESSAGE_CHARACTERS - line.length);
    });
  });
  stream.on('close', () => onLine(line));
}
