import { format, getFormatFromId, getFormatInfo, isValidFormat, tokenize } from 'numfmt';
import { DAY_MS } from '../../../core/util/time.js';

/** What a number format says about the meaning of a number. Undefined if it says only how the number looks. */
export type CellFormat =
  { kind: 'date' | 'datetime' | 'time' | 'duration' } | { kind: 'code'; code: string } | undefined;

/** Excel's own limit is 255 characters. */
const MAX_CODE_LENGTH = 1000;
const DIGITS: string[] = ['ZERO', 'HASH', 'QMARK'];

/** The built-in formats of East Asian and Thai versions of Excel, whose codes depend on the language. */
function localCode(id: number): string | undefined {
  if ([32, 33, 34, 35, 75, 76, 78, 80].includes(id)) return 'h:mm:ss';
  if (id === 79) return '[h]:mm:ss';
  return (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81) ? 'yyyy-mm-dd' : undefined;
}

export function cellFormatOf(id: number, ownCode: string | undefined): CellFormat {
  const code = ownCode ?? localCode(id) ?? getFormatFromId(id);
  if (!code || code.length > MAX_CODE_LENGTH || !isValidFormat(code)) return undefined;
  const { type, maxDecimals, scale } = getFormatInfo(code);
  const tokens = tokenize(code).map((token) => token.type);
  if (tokens.includes('DURATION')) return { kind: 'duration' };
  if (type === 'date' || type === 'datetime' || type === 'time') return { kind: type };
  // Leading zeros, as in 00000 or 000-0000, make a number a postcode or an id.
  const digits = tokens.slice(0, [...tokens, 'BREAK'].indexOf('BREAK')).filter((token) => DIGITS.includes(token));
  const isCode = type === 'number' && maxDecimals === 0 && scale === 1 && digits.length > 1 && digits[0] === 'ZERO';
  return isCode ? { kind: 'code', code } : undefined;
}

/** Excel keeps 15 digits. The further ones in a file come from binary fractions, as in 0.30000000000000004. */
const EXCEL_DIGITS = 15;
const IN_FULL = new Intl.NumberFormat('en', { useGrouping: false, maximumSignificantDigits: EXCEL_DIGITS });

/** A number with a point, and without an exponent unless it is too long for any decimal. */
export function numberText(written: string): string {
  // Only a program writes a whole number of more digits, and it means them all.
  if (/^(0|-?[1-9]\d*)$/.test(written)) return written;
  if (written.length <= EXCEL_DIGITS && /^-?[1-9]\d*\.\d*[1-9]$/.test(written)) return written;
  const exact = Number(written);
  // Cents are kept even as the 16th digit.
  const isExact = written.length <= EXCEL_DIGITS || /\.\d\d?$/.test(String(exact));
  const value = isExact ? exact : Number(exact.toPrecision(EXCEL_DIGITS));
  const text = String(value);
  return text.includes('e') && Math.abs(Math.log10(Math.abs(value))) < 38 ? IN_FULL.format(value) : text;
}

export const codeText = (value: number, code: string): string | undefined =>
  Number.isSafeInteger(value) && value >= 0 ? format(code, value).trim() : undefined;

const EPOCH_1900_MS = Date.UTC(1899, 11, 30);
const EPOCH_1904_MS = Date.UTC(1904, 0, 1);
/** Excel counts a 29 February 1900, which never was. Its earlier days are therefore one off. */
const LEAP_DAY = 60;

const twoDigits = (amount: number) => (amount < 10 ? `0${Math.floor(amount)}` : `${Math.floor(amount)}`);

export function clockText(ms: number): string {
  const length = Math.abs(ms);
  const fraction = length % 1000 === 0 ? '' : `.${String(length % 1000).padStart(3, '0')}`;
  const clock = `${twoDigits(length / 3_600_000)}:${twoDigits((length / 60_000) % 60)}:${twoDigits((length / 1000) % 60)}`;
  return `${ms < 0 ? '-' : ''}${clock}${fraction}`;
}

function dayText(day: number, is1904: boolean): string | undefined {
  if (!is1904 && day === 0) return '1900-01-00';
  if (!is1904 && day === LEAP_DAY) return '1900-02-29';
  const date = new Date(
    is1904 ? EPOCH_1904_MS + day * DAY_MS : EPOCH_1900_MS + (day > 0 && day < LEAP_DAY ? day + 1 : day) * DAY_MS,
  );
  const year = date.getUTCFullYear();
  // This is several times faster than toISOString.
  const text = `${String(year).padStart(4, '0')}-${twoDigits(date.getUTCMonth() + 1)}-${twoDigits(date.getUTCDate())}`;
  return year >= 1 && year <= 9999 ? text : undefined;
}

/** A day number as ISO text, to the millisecond. Undefined if no date has that number. */
export function timeText(
  days: number,
  kind: 'date' | 'datetime' | 'time' | 'duration',
  is1904: boolean,
): string | undefined {
  const ms = Math.round(days * DAY_MS);
  if (!Number.isSafeInteger(ms)) return undefined;
  // A format can hide the days of a sum of hours, or the date of a timestamp. Neither is lost.
  if (kind === 'duration' || (kind === 'time' && days <= LEAP_DAY)) return clockText(ms);
  const day = Math.floor(ms / DAY_MS);
  const [date, time] = [dayText(day, is1904), ms - day * DAY_MS];
  return date && (kind === 'date' && time === 0 ? date : `${date} ${clockText(time)}`);
}
