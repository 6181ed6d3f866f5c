import { getEncoding } from 'encoding-sniffer/sniffer';

/** The sniffer would otherwise also obey an HTML `<meta charset>` in the text. */
export const BYTE_ORDER_MARK_ONLY = { maxBytes: 3 };

/** The encoding that a byte order mark names, or else UTF-8. */
export const markedEncoding = (start: Uint8Array): string =>
  getEncoding(start, { ...BYTE_ORDER_MARK_ONLY, defaultEncoding: 'utf-8' });
