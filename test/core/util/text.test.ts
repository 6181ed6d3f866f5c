import { describe, expect, it } from 'vitest';
import { describeError } from '../../../src/core/util/errors.js';
import { holdsCredential, redact } from '../../../src/core/util/redact.js';
import { describeBytes, listSome, printable, shellWord, stableHash } from '../../../src/core/util/text.js';
import { HOUR_MS } from '../../../src/core/util/time.js';
import { describeDuration, parseTime } from '../../../src/core/util/timeText.js';

describe('redaction', () => {
  it.each([
    'AccountName=a;AccountKey=SECRET;EndpointSuffix=b',
    'SharedAccessKeyName=listen;sharedaccesskey=SECRET',
    'GET https://store.example/c?sv=1&sig=SECRET&sp=r failed',
    '{"url":"https://store.example/c?sv=1\\u0026sig=SECRET","n":1}',
  ])('blanks only the secret in %s', (template) => {
    const text = template.replace('SECRET', 'k3y+/%2B==');
    expect(redact(text)).toBe(template.replace('SECRET', '[redacted]'));
    expect(holdsCredential(text)).toBe(true);
  });

  it.each(['supplier-connection-string', 'https://store.example/c?design=1', 'key=1.csv'])('leaves %s', (text) => {
    expect(holdsCredential(text)).toBe(false);
  });

  it.each([
    [new Error('bad\n  AccountKey=abc'), 'bad AccountKey=[redacted]'],
    [new AggregateError([new Error('first'), new Error('last')]), 'last'],
    [new TypeError(), 'TypeError'],
  ])('makes one safe line of an error (%#)', (error, line) => {
    expect(describeError(error)).toBe(line);
  });
});

describe('text', () => {
  it.each([
    [shellWord('Example/orders'), 'Example/orders'],
    [shellWord("Sam's $HOME"), "'Sam'\\''s $HOME'"],
    [printable('é\n\u001b[2J\u202e'), 'é\\u000a\\u001b[2J\\u202e'],
    [listSome([...'abcde'], String), 'a, b, c, d, e'],
    [listSome([...'abcdefg'], String), 'a, b, c, d, e and 2 more'],
    [describeDuration(1500), '1.5 s'],
    [describeDuration(HOUR_MS / 2), '30 min'],
    [describeDuration(26 * HOUR_MS), '26 h'],
    [describeDuration(50 * HOUR_MS), '2 d 2 h'],
  ])('reads %s', (actual, expected) => {
    expect(actual).toBe(expected);
  });

  it('hashes as FNV-1a does, so that replicas agree across releases', () => {
    expect(['', 'a', 'foobar'].map(stableHash)).toEqual([0x811c9dc5, 0xe40c292c, 0xbf9cf968]);
  });
});

describe('a time typed in Amsterdam', () => {
  it.each([
    ['2026-03-02', '2026-03-01T23:00Z'],
    ['20260302', '2026-03-01T23:00Z'],
    [' 2026/7/2 6:30 ', '2026-07-02T04:30Z'],
    ['2026-03-02t06:00:01.5z', '2026-03-02T06:00:01.5Z'],
    ['2026-03-02 06:00 UTC', '2026-03-02T06:00Z'],
    ['2026-03-02 06:00 -05:00', '2026-03-02T11:00Z'],
  ])('as %j is %s', (text, utc) => {
    expect(parseTime(text, 'Europe/Amsterdam')).toBe(Date.parse(utc));
  });

  it.each(['', 'today', '02/03/2026', '2026-02-30', '2026-03-02 25:00', '2026312'])('as %j is refused', (text) => {
    expect(parseTime(text, 'Europe/Amsterdam')).toBeUndefined();
  });
});

it.each([
  [999, '999 B'],
  [1000, '1.0 kB'],
  [999_949, '999.9 kB'],
  [999_950, '1.0 MB'],
  [999_999, '1.0 MB'],
  [999_999_999, '1.0 GB'],
  [999_999_999_999, '1.0 TB'],
])('describes %i bytes as %s', (bytes, text) => {
  expect(describeBytes(bytes)).toBe(text);
});
