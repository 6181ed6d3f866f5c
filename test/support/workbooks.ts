import { buffer } from 'node:stream/consumers';
import yazl from 'yazl';

type Members = Record<string, string | Uint8Array>;

export function zipOf(members: Members, options: Partial<yazl.Options> = {}): Promise<Buffer> {
  const zip = new yazl.ZipFile();
  for (const [name, content] of Object.entries(members)) {
    if (name.endsWith('/')) zip.addEmptyDirectory(name);
    else zip.addBuffer(Buffer.from(content), name, options);
  }
  zip.end({ forceZip64Format: options.forceZip64Format ?? false, comment: '' });
  return buffer(zip.outputStream);
}

/** A shared text, a number or a boolean; a number with a format; or a cell's attributes and inner XML. */
export type Cell =
  string | number | boolean | null | { value: number | string; format: string | number } | { xml: string; t?: string };

export interface Sheet {
  name?: string;
  state?: string;
  rows?: Cell[][];
  /** In place of `rows`. */
  sheetData?: string;
  merged?: string[];
  isChart?: boolean;
  /** The attributes of an Excel table on it. */
  table?: string;
}

interface Options {
  /** Elements of the workbook before its sheets. */
  properties?: string;
  /** The inner XML of the first shared strings. */
  strings?: string[];
  /** Changes the XML of every part. */
  rewrite?: (xml: string) => string;
}

const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';
const RELATED = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

const escaped = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

const relationships = (targets: string[][]) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets
    .map(([type, target], n) => `<Relationship Id="rId${n}" Type="${RELATED}/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

export function workbookOf(sheets: Sheet[], { properties = '', strings: first = [], rewrite = String }: Options = {}) {
  const strings = [...first];
  const known = new Map<string, number>();
  const formats: (string | number)[] = [0];
  function cellXml(cell: NonNullable<Cell>): string {
    if (typeof cell === 'number') return `><v>${cell}</v>`;
    if (typeof cell === 'boolean') return ` t="b"><v>${Number(cell)}</v>`;
    if (typeof cell === 'string') {
      if (!known.has(cell)) known.set(cell, strings.push(`<t xml:space="preserve">${escaped(cell)}</t>`) - 1);
      return ` t="s"><v>${known.get(cell)}</v>`;
    }
    if ('xml' in cell) return `${cell.t ? ` t="${cell.t}"` : ''}>${cell.xml}`;
    if (!formats.includes(cell.format)) formats.push(cell.format);
    return ` s="${formats.indexOf(cell.format)}"><v>${cell.value}</v>`;
  }
  const rowXml = (cells: Cell[], row: number) =>
    `<row r="${row + 1}">${cells
      .map((cell, column) =>
        cell === null ? '' : `<c r="${String.fromCharCode(65 + column)}${row + 1}"${cellXml(cell)}</c>`,
      )
      .join('')}</row>`;
  const sheetXml = ({ rows = [], sheetData = rows.map(rowXml).join(''), merged = [] }: Sheet) =>
    `<worksheet xmlns="${MAIN}"><dimension ref="A1"/><sheetData>${sheetData}</sheetData>` +
    `<mergeCells>${merged.map((ref) => `<mergeCell ref="${ref}"/>`).join('')}</mergeCells></worksheet>`;
  const listed = sheets.map(
    ({ name = 'Data', state = 'visible' }, n) =>
      `<sheet name="${escaped(name)}" sheetId="${n + 1}" state="${state}" r:id="rId${n}"/>`,
  );
  // The files are numbered against the order of the tabs, as after a sheet was moved.
  const pathOf = (n: number) => `worksheets/sheet${sheets.length - n}.xml`;
  const parts: Record<string, string> = {
    ...Object.fromEntries(sheets.map((sheet, n) => [`xl/${pathOf(n)}`, sheetXml(sheet)])),
    ...Object.fromEntries(
      sheets.flatMap(({ table }, n) =>
        table
          ? [
              [`xl/${pathOf(n).replace('/', '/_rels/')}.rels`, relationships([['table', `../tables/${n}.xml`]])],
              [`xl/tables/${n}.xml`, `<table xmlns="${MAIN}" ${table}/>`],
            ]
          : [],
      ),
    ),
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${RELATED}">${properties}<sheets>${listed.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships([
      ...sheets.map(({ isChart }, n) => [isChart ? 'chartsheet' : 'worksheet', pathOf(n)]),
      ['sharedStrings', '/xl/sharedStrings.xml'],
      ['styles', 'styles.xml'],
    ]),
    'xl/sharedStrings.xml': `<sst xmlns="${MAIN}">${strings.map((text) => `<si>${text}</si>`).join('')}</sst>`,
    'xl/styles.xml':
      `<styleSheet xmlns="${MAIN}"><numFmts>` +
      formats
        .map((code, n) =>
          typeof code === 'string' ? `<numFmt numFmtId="${164 + n}" formatCode="${escaped(code)}"/>` : '',
        )
        .join('') +
      '</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>' +
      formats.map((code, n) => `<xf numFmtId="${typeof code === 'string' ? 164 + n : code}"/>`).join('') +
      '</cellXfs></styleSheet>',
  };
  return zipOf(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, rewrite(xml)])));
}
