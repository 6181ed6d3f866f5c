import { withoutExtensions } from '../config/layers.js';
import { UsageError } from '../core/util/errors.js';
import { baseName, folderOf } from '../core/util/paths.js';
import { escapeLiteral } from '../core/util/pattern.js';
import { commonPrefix, listSome, printable } from '../core/util/text.js';
import type { Proposal } from './proposal.js';

// Which files are the object's, from the names of the samples.

const MONTH =
  '(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])';
const VARIABLE = new RegExp(`([\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}|\\d+|${MONTH}(?=\\W?_?\\d))`, 'i');

const isAllSame = (texts: readonly (string | undefined)[]) => new Set(texts).size === 1;

function patternOfPart(values: readonly string[], before: string): string {
  const [first = ''] = values;
  if (!/^\d+$/.test(first)) return first.includes('-') ? '[\\da-f-]+' : '[A-Za-z]+';
  // As in `v2` or `s4hana`.
  if (first.length <= 2 && /[a-z]$/i.test(before) && isAllSame(values)) return first;
  return [6, 8, 14].includes(first.length) && isAllSame(values.map(({ length }) => String(length)))
    ? `\\d{${first.length}}`
    : '\\d+';
}

/** A pattern for the base names, and the text in them that names the object. */
function filterFor(names: readonly string[], isInFolders: boolean): { pattern: string; stem: string } {
  const split = names.map((name) => name.split(VARIABLE));
  const [parts = []] = split;
  const fixedIn = (each: readonly string[]) => each.filter((_, at) => at % 2 === 0);
  if (isAllSame(split.map((each) => fixedIn(each).join('/')))) {
    const patterns = parts.map((part, at) =>
      at % 2 === 0
        ? escapeLiteral(part)
        : patternOfPart(
            split.map((each) => each[at] ?? ''),
            parts[at - 1] ?? '',
          ),
    );
    const stems = parts
      .map((part, at) => (at % 2 === 0 || patterns[at] === part ? part : '/'))
      .join('')
      .split('/');
    return {
      pattern: `^${patterns.join('')}$`,
      stem: stems.find((stem) => /\p{L}/u.test(withoutExtensions(stem))) ?? '',
    };
  }
  const prefix = /^\D*/.exec(names.reduce(commonPrefix))?.[0].replace(/(?<=[-_ .])[^-_ .]*$/, '') ?? '';
  const extensions = names.map((name) => name.slice(withoutExtensions(name).length));
  // In dated folders, the folder says whose the files are.
  if (!(isInFolders || /\p{L}{2}/u.test(prefix)) || !isAllSame(extensions))
    throw new UsageError(
      `The names ${listSome(names, printable)} have no pattern in common. Add each data set by itself.`,
    );
  return { pattern: `^${escapeLiteral(prefix)}.*${escapeLiteral(extensions[0] ?? '')}$`, stem: prefix };
}

/** A glob for the folders, in which every number may vary. */
function subfoldersOf(folders: readonly string[]): string | true | undefined {
  const globs = folders.map((folder) =>
    folder
      .replace(/[()[\]{}*?!+@|]/g, '?')
      .replace(/\d[\d_-]*/g, '*')
      .replace(/^\*/, folder.startsWith('20') ? '20*' : '*'),
  );
  return isAllSame(globs) ? globs[0] || undefined : true;
}

export interface Naming extends Proposal {
  /** Empty if the names have no word. */
  name: string;
  /** Whether each delivery has another name or folder. */
  varies: boolean;
}

export function proposeNames(names: readonly string[]): Naming {
  const bases = [...new Set(names.map(baseName))];
  const Subfolders = subfoldersOf(names.map(folderOf));
  const { pattern, stem } = filterFor(bases, Subfolders !== undefined);
  const isFixed = pattern === `^${escapeLiteral(bases[0] ?? '')}$`;
  const name = withoutExtensions(stem).replace(/^[-_ .]+|[-_ .(]+$/g, '');
  const settings = isFixed
    ? { SourceTable: bases[0], Subfolders }
    : { SourceTable: name, Subfolders, SourceFilter: pattern };
  return {
    name,
    varies: !isFixed || Subfolders === true || Subfolders?.includes('*') === true,
    settings,
    comments: {},
  };
}

const DAY_FIRST = /(?<!\d)(\d\d?)([-_. ])(\d\d?)\2(20\d\d)(?!\d)|(?<!\d)(\d\d)()(\d\d)(20\d\d)(?!\d)/;

/** `SourceOrder`, for names that vary. */
export function proposeOrder(names: readonly string[], takesLatest: boolean): Proposal {
  const order = (SourceOrder?: string, comment?: string) => ({
    settings: { SourceOrder },
    comments: { SourceOrder: comment },
  });
  if (names.some((name) => new RegExp(`${MONTH}\\W?_?\\d`, 'i').test(baseName(name))))
    return takesLatest
      ? order()
      : order(
          'modified',
          'The names of months do not sort, so the files are taken in the order in which they were written.',
        );
  const dates = names.map((name) =>
    /(?<!\d)20\d\d(0[1-9]|1[0-2])[0-3]\d(?!\d)/.test(name)
      ? undefined
      : DAY_FIRST.exec(name)
          ?.slice(1)
          .filter((part: string | undefined) => part !== undefined),
  );
  if (!dates.every((date) => date !== undefined)) return order('name');
  const gap = escapeLiteral(dates[0]?.[1] ?? '');
  const part = gap ? '\\d\\d?' : '\\d\\d';
  const year = `(?<!\\d)(?=${part}${gap}${part}${gap}(20\\d\\d))`;
  const [dayFirst, monthFirst] = [`${year}(?=${part}${gap}(${part}))(${part})`, `${year}(${part})${gap}(${part})`];
  if (dates.some(([, , second]) => Number(second) > 12))
    return order(monthFirst, 'The names have the month first. This sorts them by year, month and day.');
  const doubt = dates.some(([first]) => Number(first) > 12)
    ? ''
    : ` That is ambiguous in the samples. If the month is first, write '${monthFirst}'.`;
  return order(dayFirst, `This sorts names with the day first by year, month and day.${doubt}`);
}
