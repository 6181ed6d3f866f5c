import type { FileShape } from '../../core/model/profile.js';
import type { ReadSettings } from '../../core/model/tableSettings.js';
import { among } from '../../core/policy/baseline.js';
import { naturalKey } from '../../core/policy/order.js';
import { quoteCell } from '../../core/util/cells.js';
import { baseName } from '../../core/util/paths.js';
import { escapeLiteral } from '../../core/util/pattern.js';
import { compareText, listSome, quoteValue } from '../../core/util/text.js';
import { formatByName, isNamedAsEncrypted, refusalByName } from '../spec/fileNames.js';
import { fileError, suggesting } from './messages.js';
import type { LocalFile } from './rows.js';

// Which members of a zip file are its data, and what they amount to together.

/** What operating systems, Office and Spark put beside the files. No filter selects these. */
const SYSTEM_FILE = /(^|\/)(__MACOSX\/|_temporary\/|\.[^./]|~\$|(_SUCCESS|Thumbs\.db|\[Content_Types\]\.xml)$)/i;
/** A manifest or a list of licences can be the data, so these count only with an extension of documents. */
const DOCUMENT =
  /^_?read[ _-]?me(?![a-z])|^_?(licen[cs]e|notice|changelog|manifest|metadata|schema|checksums?|(md5|sha\d+)sums?)(\.(txt|json|xml))?$|\.(pdf|docx?|md|html?|png|jpe?g|xsd|md5|sha\d+|log)$/i;

const NARROW = 'Set MemberFilter to a pattern for the members of this table.';

type Named = { name: string };

const stemOf = ({ name }: Named) => baseName(name).replace(/[-_ ]?[\d.].*/s, '');

function dataMembers<T extends Named>(members: readonly T[], { fileType }: ReadSettings): T[] {
  const signatures = new Set(members.map(({ name }) => `${name}.asc`.toLowerCase()));
  const others = members.filter(({ name }) => !DOCUMENT.test(baseName(name)) && !signatures.has(name.toLowerCase()));
  const wanted = fileType === 'zip' ? undefined : fileType;
  // A member that cannot be read is selected too, so that it fails the load and is not left out in silence.
  const byName = others.filter(({ name }) => {
    const format = formatByName(name);
    return format
      ? [wanted ?? format, 'zip'].includes(format)
      : isNamedAsEncrypted(name) || refusalByName(name, undefined) !== undefined;
  });
  if (byName.length === 0) return wanted ? others : [];
  // So is one that seems to go on from them, such as `orders3` or `orders.csv.001`.
  const [selected, stems] = [new Set(byName), new Set(byName.map(stemOf))];
  const goesOn = (member: T) => /^[^.]*$|\.\d+$/.test(baseName(member.name)) && stems.has(stemOf(member));
  return others.filter((member) => selected.has(member) || goesOn(member));
}

/** The members to unpack, in name order. Each name is a path from the landed file, in which a zip file is a folder. */
export function selectMembers<T extends Named>(members: readonly T[], settings: ReadSettings): T[] {
  const { memberFilter } = settings;
  const visible = members.filter(({ name }) => !SYSTEM_FILE.test(name));
  const matches = ({ name }: Named) =>
    formatByName(name) === 'zip' || memberFilter?.regex.test(memberFilter.source.includes('/') ? name : baseName(name));
  return (memberFilter ? visible.filter(matches) : dataMembers(visible, settings))
    .map((member) => ({ member, key: naturalKey(member.name) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ member }) => member);
}

export function noMemberError(file: LocalFile, names: readonly string[], { memberFilter }: ReadSettings): Error {
  const visible = names.filter((name) => !SYSTEM_FILE.test(name));
  if (visible.length === 0) return fileError(file, undefined, 'The zip file has no members.');
  const has = `It has ${listSome(visible, quoteValue)}.`;
  return fileError(
    file,
    undefined,
    memberFilter
      ? `No member matches the MemberFilter ${quoteValue(memberFilter.source)}. ${has}`
      : `No member has the name of a data file. ${has} Set MemberFilter, and FileType if the names do not show it.`,
  );
}

export interface ReadMember {
  file: LocalFile & { format: string };
  shape: FileShape;
}

const nameOf = ({ file }: ReadMember) => quoteValue(file.member ?? '');

/** Suggests a filter for each family of names. */
function mixtureError(file: LocalFile, members: readonly ReadMember[], cause: string): Error {
  if (members[0]?.file.isConverted)
    return fileError(file, undefined, `${cause} Let the script write the rows of one table, in one format.`);
  const stems = new Set(members.map((member) => stemOf({ name: member.file.member ?? '' })));
  const filters = [...stems].map((stem) => ({ settings: { MemberFilter: `^${escapeLiteral(stem)}[-_ ]?[\\d.]` } }));
  return suggesting(fileError(file, undefined, `${cause} ${NARROW}`), ...(stems.size > 1 ? filters : []));
}

/** Orders and customers in one zip file would become one table, and so would the same data as CSV and as a workbook. */
function refuseMixture(file: LocalFile, members: readonly ReadMember[]): void {
  const widest = members.reduce((a, b) => (b.shape.columns.length > a.shape.columns.length ? b : a));
  const inWidest = among(widest.shape.columns);
  for (const member of members) {
    const { columns, inEveryRecord = columns } = member.shape;
    const both = `The members ${nameOf(widest)} and ${nameOf(member)}`;
    if (member.file.format !== widest.file.format) throw mixtureError(file, members, `${both} are of different types.`);
    // A field that only some files have is as usual in JSON and XML as one that only some records have.
    const own = inEveryRecord.filter((name) => !inWidest(name));
    const mayBeOptional = member.shape.inEveryRecord && own.length < inEveryRecord.length / 2;
    if (!member.shape.inEveryRecord && columns.length < widest.shape.columns.length / 2)
      throw mixtureError(file, members, `${both} have ${widest.shape.columns.length} and ${columns.length} columns.`);
    if (own.length > 0 && !mayBeOptional)
      throw mixtureError(file, members, `${both} have different columns, such as ${quoteCell(own[0] ?? '')}.`);
  }
}

const inAll = ([first = [], ...others]: readonly string[][]) =>
  others.reduce((names, other) => names.filter(among(other)), first);

/** The shape of a landed file with several members. The checks find in it what they would find in any one member. */
export function shapeOfMembers(file: LocalFile, members: readonly ReadMember[], settings: ReadSettings): FileShape {
  const filled = members.filter(({ shape }) => shape.columns.length > 0);
  if (filled.length > 1 && (!settings.memberFilter || filled[0]?.file.isConverted)) refuseMixture(file, filled);
  const [all, shapes] = [members.map(({ shape }) => shape), filled.map(({ shape }) => shape)];
  const common = inAll(shapes.map(({ columns, inEveryRecord }) => inEveryRecord ?? columns));
  const hasRecords = shapes.some(({ inEveryRecord }) => inEveryRecord);
  if (!hasRecords && shapes.length > 0 && common.length === 0)
    throw mixtureError(file, filled, `The members ${listSome(filled, nameOf)} have no column in common.`);
  // Spark writes an empty part for an empty partition.
  const empty = members.find(
    ({ file, shape }) =>
      shape.columns.length === 0 && file.format === 'csv' && !baseName(file.member ?? '').startsWith('part-'),
  );
  const names = shapes.map((shape) => shape.names ?? []);
  const endings = all.flatMap(({ endsWithLineBreak }) => endsWithLineBreak ?? []);
  const rowless = all.filter(({ lacksRowElement }) => lacksRowElement);
  const envelope = (rowless.length > 0 ? rowless : all).flatMap((shape) => shape.envelope ?? []);
  return {
    columns: hasRecords ? [...new Set(shapes.flatMap(({ columns }) => columns))] : common,
    names: hasRecords ? [...new Set(names.flat())] : inAll(names),
    unlisted: [...new Set(shapes.flatMap(({ unlisted = [] }) => unlisted))],
    lacks: [...new Map(shapes.flatMap(({ lacks = [] }) => lacks.map((each) => [each.name, each]))).values()],
    detected: shapes[0]?.detected,
    ...(hasRecords && { inEveryRecord: common, isAllNull: shapes.every(({ isAllNull }) => isAllNull) }),
    ...(empty && filled.length > 0 && { emptyMember: empty.file.member }),
    ...(endings.length > 0 && {
      endsWithLineBreak: !endings.includes(false),
      hasOddEnd: all.some(({ hasOddEnd }) => hasOddEnd),
    }),
    ...(envelope.length > 0 && { envelope: [...new Set(envelope)], lacksRowElement: rowless.length > 0 }),
  };
}
