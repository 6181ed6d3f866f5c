import { quoteCell } from '../core/util/cells.js';
import { count, printable } from '../core/util/text.js';
import type { RowSource, Target } from './change.js';
import type { Layout } from './delta/scan.js';
import { quoteText, type Duck } from './duck.js';
import { inLayout } from './layout.js';
import type { Match } from './match.js';
import { FILE_POSITION, PLACE } from './read/rows.js';
import { keyValues } from './replace.js';

export interface RepeatedKey {
  /** What it is repeated within. */
  part: number;
  /** Of the first and the last file that have it. */
  position: number;
  lastPosition: number;
  times: number;
  texts: (string | null)[];
  /** How many keys are repeated in that part. */
  keys: number;
}

/** The first repeated key of each part that has any. `part` is SQL, such as `FILE_POSITION`. */
export function repeatedKeys(duck: Duck, rows: string, match: Match, part: string): Promise<RepeatedKey[]> {
  const texts = match.keys.map((_, n) => `key${n}::VARCHAR`);
  const first = (value: string) => `arg_min(${value}, [${texts.join()}])`;
  return duck.all<RepeatedKey>(
    `SELECT part, ${first('position')} AS position, ${first('lastPosition')} AS lastPosition, ${first('times')}::DOUBLE AS times,
       min([${texts.join()}]) AS texts, count(*)::DOUBLE AS keys
     FROM (SELECT (${part})::INTEGER AS part, ${keyValues(match)}, count(*) AS times, min(${FILE_POSITION}) AS position, max(${FILE_POSITION}) AS lastPosition
       FROM ${rows} src WHERE ${match.hasKey} GROUP BY ALL HAVING count(*) > 1)
     GROUP BY part ORDER BY part`,
  );
}

interface Loading {
  match: Match;
  layout: Layout;
  rowSource: RowSource;
  /** If it is set, the files are read again to find the lines. */
  target?: Target;
}

/** With its cells marked. */
export async function describeRepeatedKey(
  duck: Duck,
  repeated: RepeatedKey,
  { match, layout, rowSource, target }: Loading,
): Promise<string> {
  const { position, lastPosition, times, keys } = repeated;
  const values = match.keys.map((key, n) => ({ ...key, text: repeated.texts[n] ?? undefined }));
  const isSame = values.map(
    ({ sql, text }) => `${sql}::VARCHAR ${text === undefined ? 'IS NULL' : `= ${quoteText(text)}`}`,
  );
  const found =
    target && rowSource.digestOf
      ? await rowSource.read({ ...target, needsPlaces: true }, (rows) =>
          duck.all<{ place: string }>(
            `SELECT ${PLACE} AS place FROM (${inLayout(rows, layout, PLACE)}) src
             WHERE ${[`${FILE_POSITION} = ${position}`, ...isSame].join(' AND ')} ORDER BY length(place), place LIMIT 2`,
          ),
        )
      : undefined;
  const nameAt = (at: number) => printable(rowSource.names[at] ?? 'A file');
  const key = values.map(({ label, text }) => `${label} = ${text === undefined ? 'null' : quoteCell(text)}`).join(', ');
  const where = found ? `, first in ${found.result.map(({ place }) => place).join(' and ')}` : '';
  const other = lastPosition === position ? '' : `, counting those in ${nameAt(lastPosition)}`;
  const more = keys > 1 ? ` It repeats ${count(keys - 1, 'other key')} too.` : '';
  return `${nameAt(position)} has the key ${key} ${times} times${where}${other}.${more}`;
}
