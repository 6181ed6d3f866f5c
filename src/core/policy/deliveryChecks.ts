import { hasFullDate } from '../calendar/nameDate.js';
import type { Baseline, Evidence } from '../ledger/audits.js';
import type { LandedFile, MarkerCount } from '../ledger/facts.js';
import { CHECK_NAMES, type CheckName, type CheckSettings } from '../model/checkSettings.js';
import type { DateMisfits, FileProfile, TableProfile } from '../model/profile.js';
import { offer } from '../model/suggestion.js';
import type { TableMode } from '../model/tableSettings.js';
import type { OddColumn } from '../model/valueProfile.js';
import { eitherWording, listCells, quoteCell, quoteColumn, shapeOf } from '../util/cells.js';
import { gapsIn, largest, smallest, sum } from '../util/statistics.js';
import { count, listSome, printable, quoteValue } from '../util/text.js';
import { among, hadIn, isKnownHeader, keptRows, rowsIn, withHashedValue } from './baseline.js';
import { describeOddColumn } from './measures.js';

/** What the checks see of one delivery, and of those before it. */
interface Content {
  landed: readonly LandedFile[];
  mode: TableMode;
  files: readonly FileProfile[];
  /** Including those that were dropped. */
  records: number;
  listed?: readonly string[];
  marker?: MarkerCount;
  /** The name under which the same rows were loaded. */
  duplicateOf?: string;
  odd: readonly OddColumn[];
  table: TableProfile;
  baseline: Baseline;
}

/** Returns the evidence against the delivery, if it fails. */
type Check = (content: Content, settings: CheckSettings) => string | undefined;

const MIN_ROWS_TO_SHRINK = 20;
const LINE_BREAKS_TO_EXPECT = 3;
/** A first delivery has no table to be compared with. A column name has `_` where its text had a space. */
const ERROR_TEXT = /_.*_|error|unauthori|forbidden|denied|not_found|unavailable|gateway|timeout/i;

const nameOf = ({ name }: { name: string }) => printable(name);
const ownColumns = ({ columns, fromPath = [] }: Pick<FileProfile, 'columns' | 'fromPath'>) =>
  columns.filter((name) => !fromPath.includes(name));
const hasNoRows = (files: readonly FileProfile[]) => files.every(({ rows, isAllNull }) => rows === 0 || isAllNull);

/** The evidence against the first files that have any. */
function ofEach<File>(files: readonly File[], evidenceOf: (file: File) => string | undefined): string | undefined {
  const found = files.flatMap((file) => evidenceOf(file) ?? []);
  if (found.length <= 1) return found[0];
  return `${found[0] ?? ''} So ${found.length === 2 ? 'does 1 more file' : `do ${found.length - 1} more files`}.`;
}

/** What XML has in place of rows. An HTTP status is no one's data. */
export function quoteEnvelope(items: readonly string[]): string {
  const shaped = (item: string) => quoteValue(item.replace(/=(?![45]\d\d$).*/s, shapeOf));
  return eitherWording(listSome(items, quoteValue), listSome(items, shaped));
}

/** A table that has never had a row may have got its columns from an error message. */
export function noCommonColumn(
  file: Pick<FileProfile, 'name' | 'columns' | 'fromPath'>,
  { table, baseline }: Pick<Content, 'table' | 'baseline'>,
): string | undefined {
  const isEstablished = table.columns.length > 0 && (table.hasRows || baseline.rows.some((rows) => rows > 0));
  if (!isEstablished || ownColumns(file).some(among(table.columns))) return undefined;
  const own = file.columns.length > 0 ? ` It has ${listCells(file.columns)}.` : '';
  return `${nameOf(file)} has none of the table's columns (${listSome(table.columns, quoteValue)}).${own}`;
}

const onLine = (where: string | undefined) => (where === undefined ? '' : ` in ${where}`);

function wrongPattern({
  column,
  pattern,
  example,
  where,
  fits,
  misfits,
  swappedFits,
  swappedMisfits,
  suggestions,
}: DateMisfits) {
  const isSwapped = swappedFits === misfits || swappedFits > swappedMisfits;
  if (fits > 0 && !isSwapped) return undefined;
  const which = `${fits > 0 ? count(misfits, 'date') : 'no date'} in ${quoteValue(column)} that ${fits > 0 ? 'cannot' : 'can'} be read`;
  const swap = isSwapped ? ' Day and month seem to be swapped.' : '';
  return `${which} with the Dateformat ${pattern}, such as ${quoteCell(example)}${onLine(where)}.${swap}${offer(suggestions)}`;
}

const checksum = ({ landed }: Pick<Content, 'landed'>) =>
  ofEach(landed, (file) =>
    file.claimedMd5 === undefined
      ? undefined
      : `${nameOf(file)} has the MD5 ${file.md5 ?? ''}, and its Content-MD5 is ${file.claimedMd5}.`,
  );

/** Where the count has never fallen, any fall is unusual. */
function isFewerThanUsual(rows: number, earlier: readonly number[]): boolean {
  const [last = 0, drop] = [earlier.at(-1), largest([0, ...gapsIn(earlier).map((step) => -step)])];
  return rows < last - drop && (drop === 0 || rows < smallest(earlier));
}

const CHECKS: Record<CheckName, Check> = {
  Empty({ mode, files, table, baseline }, { allowEmpty }) {
    const envelope = baseline.envelope?.map(withHashedValue) ?? [];
    // A code that differed between earlier deliveries, such as a batch id, may differ again.
    const varies = (item: string) =>
      /=.*\d/.test(item) &&
      envelope.filter((known) => known.split('=')[0] === item.split('=')[0]).length > 1 &&
      !/=[45]\d\d$/.test(item);
    const isKnown = (item: string) => envelope.includes(withHashedValue(item)) || varies(item);
    const notData = ofEach(files, (file) => {
      const unknown = (file.lacksRowElement && file.envelope?.filter((item) => !isKnown(item))) || [];
      return unknown.length > 0
        ? `${nameOf(file)} has no row element (see RowTag), but has ${quoteEnvelope(unknown)}.`
        : undefined;
    });
    // Spark writes JSON Lines under the name of JSON, and an empty part for an empty partition.
    const blank = files.find(
      ({ name, blankFormat }) => blankFormat && baseline.lineBreaks === undefined && !/(^|\/)part-/.test(name),
    );
    if (notData !== undefined || (allowEmpty && !(blank && hasNoRows(files)))) return notData;
    if (!hasNoRows(files))
      return ofEach(
        files,
        (file) =>
          file.emptyMember &&
          `${nameOf(file)} has the empty member ${quoteValue(file.emptyMember)}. If that can be right, set AllowEmpty.`,
      );
    const replaced = files[0]?.replaces ?? 0;
    const loss =
      mode === 'overwrite' && table.hasRows ? 'empty the table' : replaced > 0 && `remove ${count(replaced, 'row')}`;
    if (loss && blank)
      return `${nameOf(blank)} is blank, which is not valid ${blank.blankFormat ?? ''}, and would ${loss}.`;
    return loss ? `It has no rows, and would ${loss}. If that can be right, set AllowEmpty.` : undefined;
  },

  Columns(content) {
    const { files, listed, baseline, table } = content;
    const required = (baseline.required ?? []).filter(listed ? among(listed) : () => true);
    const [inTable, hasHad] = [among(table.columns), hadIn(baseline)];
    return ofEach(files, (file) => {
      if ((file.columns.length === 0 && file.rows === 0) || file.onlyDeletes) return undefined;
      const [only = '', another] = ownColumns(file);
      if (!listed && table.columns.length === 0 && file.rows === 0 && another === undefined && ERROR_TEXT.test(only))
        return `${nameOf(file)} has no rows, and its only column is ${quoteCell(only)}, so it may be an error message.`;
      const has = among([...file.columns, ...(file.names ?? [])]);
      const gone = required.filter((name) => !has(name));
      // A column that has just been listed is not in the table yet.
      const listedGone = file.lacks?.flatMap(({ name, sourceNames }) =>
        (!inTable(name) && sourceNames.some(hasHad)) || files.some(({ columns }) => columns.includes(name)) ? name : [],
      );
      const added = [
        ...file.columns.filter((name) => !inTable(name)),
        ...(file.unlisted?.filter((name) => !hasHad(name)) ?? []),
      ];
      const shown = [file.names ?? [], file.columns].some((names) => isKnownHeader(names, table.columns))
        ? listSome(added, quoteColumn)
        : listCells(added);
      const instead = added.length > 0 ? ` It has ${shown}, which the table does not.` : '';
      const rename =
        added.length > 0 ? ' If that is a new name for it, list the name under its Aliases in Columns.' : '';
      const lacks =
        gone.length > 0
          ? `${nameOf(file)} lacks ${listSome(gone, quoteColumn)}, which the last delivery had.${instead}${rename}`
          : listedGone?.length && `${nameOf(file)} lacks ${listSome(listedGone, quoteValue)}, which Columns lists.`;
      return noCommonColumn(file, content) ?? (lacks || undefined);
    });
  },

  Shrink({ mode, files, baseline }, { allowEmpty, minRows = 0 }) {
    const rows = rowsIn(files);
    if (allowEmpty && hasNoRows(files)) return undefined;
    if (rows < minRows) return `It has ${count(rows, 'row')}, and MinRows is ${minRows}.`;
    const shrunk = files.find((file) => file.replaces >= MIN_ROWS_TO_SHRINK && keptRows(file) < file.replaces / 2);
    if (shrunk)
      return `${nameOf(shrunk)} has ${count(keptRows(shrunk), 'row')}, and the file that it corrects had ${shrunk.replaces}.`;
    // One empty day would otherwise switch the check off for a month.
    const counts = baseline.rows.filter((each) => each > 0);
    const fewest = counts.length > 0 ? smallest(counts) : 0;
    const kept = sum(files.map(keptRows));
    if (mode !== 'overwrite' || fewest < MIN_ROWS_TO_SHRINK || kept >= fewest / 2) return undefined;
    const { length } = counts;
    const earlier = length === 1 ? 'the last delivery' : `the smallest of the last ${length} deliveries`;
    return `It has ${count(kept, 'row')}, and ${earlier} had ${fewest}.`;
  },

  Truncated({ files, baseline: { lineBreaks = 0, rows } }) {
    const isShort = files[0]?.replaces ? rowsIn(files) < files[0].replaces : isFewerThanUsual(rowsIn(files), rows);
    return ofEach(files, (file) => {
      const sign = file.hasOddEnd ? 'its last row is unlike the others' : isShort && 'it has fewer rows than usual';
      return file.endsWithLineBreak === false && lineBreaks >= LINE_BREAKS_TO_EXPECT && sign
        ? `${nameOf(file)} ends without a line break, unlike the deliveries before it, and ${sign}, so it may be cut off.`
        : undefined;
    });
  },

  Checksum: checksum,

  RowCount({ marker, records }, { markerRowCount }) {
    if (!marker || !markerRowCount || marker.rows === records) return undefined;
    const stated = marker.rows === undefined ? 'has no count that MarkerRowCount matches' : `says ${marker.rows}`;
    return `It has ${count(records, 'row')}, and ${nameOf(marker)} ${stated}.`;
  },

  Duplicate({ mode, files: [file], duplicateOf }) {
    if (!file || file.rows === 0) return undefined;
    if (duplicateOf !== undefined)
      return `${nameOf(file)} has the same content as ${printable(duplicateOf)}, so its ${count(file.rows, 'row')} ${mode === 'merge' ? 'could undo later changes' : 'would be there twice'}.`;
    const hint = 'If the file grows, set OnSameName: replace. If those rows are new, set OnSameName: append.';
    return file.extendsLast ? `${nameOf(file)} starts with all the rows that it had last time. ${hint}` : undefined;
  },

  Correction: ({ files: [file] }) =>
    file?.shares === 0 && !hasFullDate(file.name)
      ? `${nameOf(file)} would replace the ${file.replaces} rows of the earlier file of that name, and has none of them. ` +
        'If names are reused for new rows, set OnSameName: append. If such corrections are normal, set OnSameName: replace.'
      : undefined,

  Order: ({ files: [file] }) =>
    file?.contradicts === undefined
      ? undefined
      : `${nameOf(file)} came after ${printable(file.contradicts)}, but its name comes first, and they disagree about a row. ` +
        'Set SourceOrder to name or modified, to say which wins. If you approve it, it wins.',

  PrimaryKey({ mode, files: [file] }) {
    const effect = mode === 'merge' ? 'An approval keeps the last row of each key.' : 'An approval loads all the rows.';
    return (
      file?.repeatedKey &&
      `${file.repeatedKey} ${effect} To always keep the last, set BronzeKeyViolationAction: keepone.`
    );
  },

  Profile: ({ odd }, { quarantinesOdd }) =>
    odd.some(({ isCertain }) => isCertain || quarantinesOdd)
      ? listSome(
          odd.toSorted((a, b) => +b.isCertain - +a.isCertain),
          describeOddColumn,
          ' ',
        )
      : undefined,

  Dates: ({ files }) =>
    ofEach(files, (file) => {
      const [wrong] = file.dates.flatMap((misfits) => wrongPattern(misfits) ?? []);
      return wrong && `${nameOf(file)} has ${wrong}`;
    }),
};

export const checksOn = ({ off }: CheckSettings): CheckName[] => CHECK_NAMES.filter((check) => !off.includes(check));

/** The others need rows. */
export const checksAtCommit = ({ off }: CheckSettings): CheckName[] => (off.includes('Checksum') ? [] : ['Checksum']);

export function evidenceAtCommit(landed: readonly LandedFile[], { off }: CheckSettings): Evidence[] {
  const message = off.includes('Checksum') ? undefined : checksum({ landed });
  return message === undefined ? [] : [{ check: 'Checksum', message }];
}

/** Runs the checks that are switched on. */
export const evidenceAgainst = (content: Content, settings: CheckSettings): Evidence[] =>
  checksOn(settings).flatMap((check) => {
    const message = CHECKS[check](content, settings);
    return message === undefined ? [] : { check, message };
  });
