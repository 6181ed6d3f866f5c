// The words with which reports mark a row that is not data. `TOTAL_LABEL` suits both JavaScript and DuckDB.

const TOTAL = '(sub[ -]?)?(totals?|totaal|totale|totaux)|sum|summe|gesamt|trailer';
const TRAILER = 'trailer|trlr?|footer|eof|end|t|count|rows|records';
/** These labels are never the name of a company or a code. */
const CERTAIN = [
  `(grand|sub)[ -]?(${TOTAL})|gesamtergebnis|zwischensumme|eindtotaal|end of (file|report|data)`,
  '(total |number of )(rows|records)|(row|record)[ _]?count',
  String.raw`\(?\d+ (rows?|records?)(\(s\))?( [a-z]+)?\)?\.?`,
].join('|');

export const MAX_LABEL_LENGTH = 60;

const labelPattern = (words: string) => String.raw`[\s*#]*(${words})[\s*:=]*(\s\d+)?`;
/** Such as `Total EUR`, which can also be the name of a company. */
export const TOTAL_LABEL = labelPattern(`(${TOTAL})([ :(].*)?|${CERTAIN}`);
/** Such as `V100 Total`. */
const GROUP_LABEL = labelPattern(`.* (${TOTAL})|(.* )?(result|ergebnis)`);

function matcher(pattern: string): (cell?: string) => boolean {
  const regex = new RegExp(`^(?:${pattern})$`, 'i');
  return (cell = '') => cell.length < MAX_LABEL_LENGTH && regex.test(cell);
}

/** Every label has one of these, which are quicker to look for. */
const LABEL_PART = 'tot|sum|gesamt|trailer|result|ergebnis|row|record|end of';
const [hasLabelPart, isLabel] = [new RegExp(LABEL_PART, 'i'), matcher(`${TOTAL_LABEL}|${GROUP_LABEL}`)];

export const mayLabelTotal = (cell = ''): boolean => hasLabelPart.test(cell) && isLabel(cell);
export const isTotalWord = matcher(labelPattern(TOTAL));
export const isTrailerWord = matcher(labelPattern(TRAILER));
export const isCertainLabel = matcher(labelPattern(CERTAIN));
/** Such as `North subtotal`. */
export const isSubtotalLabel = matcher(labelPattern('.* sub[ -]?totals?'));
/** These follow a total in some reports. */
export const isStatistic = matcher(labelPattern('average|avg|mean|median|min(imum)?|max(imum)?|count'));
export const isHeaderRecord = matcher('h|hdr|header');

/** The word that makes a label one of a total, as it is written. */
export const totalWordIn = (label: string): string | undefined =>
  new RegExp(String.raw`\b(${TOTAL}|result|ergebnis)\b`, 'i').exec(label)?.[0];

export const isFooterText = (cell = ''): boolean =>
  /^[\s*#]{0,9}(©|copyright\b|end of\b|(generated|printed|exported) \d|confidential\b|(report )?(generated|printed|exported|created|run) (by|on|at|from)\b|(generated|printed|exported|source|notes?):|page \d)/i.test(
    cell,
  );
