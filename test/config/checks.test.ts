import { expect, it } from 'vitest';
import { diagnosticsOf, load, objectSetting } from './loading.js';

const offWith = (defaults: string, ...lines: string[]) =>
  load(`${objectSetting(...lines)}Defaults: ${defaults}`).objects[0].checks.off;

it('has every check on, and switches each off by its name in any layer', () => {
  expect(offWith('{}')).toEqual([]);
  expect(offWith('{ Checks: { Shrink: off, Empty: off } }', 'Checks: { truncated: off, empty: on }')).toEqual([
    'Shrink',
    'Truncated',
  ]);
});

it('leaves dates to SilverDateConversionViolationAction once that is set', () => {
  expect(offWith('{ SilverDateConversionViolationAction: continue }')).toEqual(['Dates']);
});

it('names a check that does not exist, and a setting that cannot work', () => {
  expect(diagnosticsOf('warning', objectSetting('Checks: { Shrinking: off }', 'MinRows: 5'))).toEqual([
    expect.stringContaining('Shrinking: This key is unknown'),
    expect.stringContaining('no effect without LoadTable'),
  ]);
  expect(diagnosticsOf('error', objectSetting('LoadTable: true', 'MarkerRowCount: (\\d+)'))).toEqual([
    expect.stringContaining('Set CompletionMarker'),
  ]);
});
