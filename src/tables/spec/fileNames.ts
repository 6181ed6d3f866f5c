import type { FileFormat } from '../../core/model/tableSettings.js';

// What the name of a file says about it.

const EXTENSIONS: [FileFormat, RegExp][] = [
  ['csv', /\.(csv|tsv|psv|txt|dat)$/i],
  ['json', /\.(json|jsonl|ndjson)$/i],
  ['xml', /\.xml$/i],
  ['parquet', /\.(parquet|parq)$/i],
  ['xlsx', /\.xls[xm]$/i],
  ['zip', /\.zip$/i],
];

const ASK_FOR_XLSX = 'Ask the supplier for .xlsx or CSV, or set ConvertScript.';
export const OLD_WORKBOOK = `It is an Excel 97-2003 workbook (.xls), which Landfall does not read. ${ASK_FOR_XLSX}`;
export const OTHER_WORKBOOK = `It is an .xlsb or .ods workbook, which Landfall does not read. ${ASK_FOR_XLSX}`;
export const ENCRYPTED =
  'It is encrypted with PGP. Name the secret that holds your private key in DecryptionKeySecret.';

const UNREADABLE: [RegExp, string][] = [
  [/\.xls$/i, OLD_WORKBOOK],
  [/\.(xlsb|ods)$/i, OTHER_WORKBOOK],
  [
    /\.(age|aes|enc|p7m)$/i,
    'It is encrypted, and Landfall decrypts only PGP. Ask the supplier for that, or set ConvertScript.',
  ],
  [
    /\.(7z|rar|tar|tgz|bz2|xz|zst)$/i,
    'Landfall unpacks only zip and gzip. Ask the supplier for one of those, or set ConvertScript.',
  ],
];

/** The name of what is inside a gzipped or encrypted file. */
export const innerName = (name: string): string => name.replace(/(\.(gz|pgp|gpg|asc))+$/i, '');

/** Not by `.asc`, which is also a name for plain text. */
export const isNamedAsEncrypted = (name: string): boolean => /\.(pgp|gpg)(\.gz)?$/i.test(name);

export const formatByName = (name: string): FileFormat | undefined =>
  EXTENSIONS.find(([, extension]) => extension.test(innerName(name)))?.[0];

export const isNamedAsLines = (name: string): boolean => /\.(ndjson|jsonl)$/i.test(innerName(name));

/** The format of the data, where `FileType` names one that is not a zip file or a workbook. */
export const plainFormat = (format: FileFormat | undefined) =>
  format === 'zip' || format === 'xlsx' ? undefined : format;

/** Why a file of this name cannot be loaded. Many systems give text the extension .xls, so `FileType` overrides that one. */
export function refusalByName(name: string, fileType: FileFormat | undefined): string | undefined {
  const cause = UNREADABLE.find(([extension]) => extension.test(innerName(name)))?.[1];
  if (cause !== OLD_WORKBOOK) return cause;
  return fileType && fileType !== 'zip' ? undefined : `${cause} If only its name says .xls, set FileType.`;
}
