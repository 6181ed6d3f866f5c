import type { LandedFile } from '../../src/core/ledger/facts.js';
import type { LoadProfile } from '../../src/core/model/profile.js';

const NO_DATE_FITS = {
  column: 'day',
  pattern: 'yyyy',
  example: 'x',
  fits: 0,
  misfits: 1,
  swappedFits: 0,
  swappedMisfits: 0,
};

/** What reading the files would show. A bad one fails the `Dates` check, which depends on no history. */
export const profileOf = (files: readonly LandedFile[], isBad: (file: LandedFile) => boolean): LoadProfile => ({
  table: { columns: ['day'], hasRows: true },
  files: files.map((file) => ({
    name: file.name,
    columns: ['day'],
    rows: 1,
    replaces: 0,
    dates: isBad(file) ? [NO_DATE_FITS] : [],
  })),
  records: files.length,
});
