import type { FileBadRows } from '../../core/model/badRows.js';
import { LoadError } from '../../core/model/loads.js';
import { refuseWithoutGoodRow, tooManyBadRows } from '../../core/policy/badRows.js';
import { isResourceError } from '../duck.js';
import { columnKey } from '../spec/readSettings.js';
import { BadRowFinder } from './findBadRows.js';
import { dateMisfits, unsettledPoint, type FoundValue } from './findValues.js';
import { describeUnsettledPoint } from './invalidValues.js';
import { nameAndPlace } from './messages.js';
import type { ReadContext } from './readContext.js';
import { Relation, STOPS, type Allowances } from './relation.js';
import { RESCUED, type LocalFile, type ReadCounts, type Rows } from './rows.js';
import { scanParts, type ReadRequest } from './scanParts.js';
import { surveyColumns } from './survey.js';
import type { Part } from './unpack.js';

function unsettledError(parts: readonly Part[], found: FoundValue & { where: string }): LoadError {
  const { cause, suggestions } = describeUnsettledPoint(found);
  const name = parts[found.file]?.name ?? '';
  return new LoadError(`${nameAndPlace(name, found.where)}: ${cause}`, name, { suggestions });
}

function reviewBadRows({ onBadRows, settings }: ReadRequest, files: readonly FileBadRows[]): void {
  if (onBadRows) {
    onBadRows(files);
    return;
  }
  refuseWithoutGoodRow(files);
  const found = tooManyBadRows(files, settings.maxBadRows);
  if (found) throw found.error;
}

function contentsOf({ sheets }: ReadContext, parts: readonly Part[]): LocalFile[][] {
  const contents: LocalFile[][] = [];
  for (const part of parts)
    (contents[part.landed] ??= []).push({ ...part, path: sheets.get(part.position)?.textPath ?? part.path });
  return contents;
}

/**
 * Reads the unpacked files as one relation. `consume` must scan all of `rows.sql` exactly once, with no filter, because rows are
 * counted during that scan. It may be called again after it fails, and must then start from the beginning.
 */
export async function readFiles<T>(
  request: ReadRequest,
  parts: readonly Part[],
  consume: (rows: Rows) => Promise<T>,
): Promise<{ result: T; counts: ReadCounts }> {
  const { duck, settings, files, target } = request;
  const hasRescued = target.fields.some(({ name }) => columnKey(name) === RESCUED);
  const allowances: Allowances = { hasPlaces: target.needsPlaces };
  let { context, typed, parquet, shapes } = await scanParts(request, parts, !target.needsPlaces);
  let badRows: ReadCounts['badRows'];
  const readExactly = async () => ({ context, typed, parquet, shapes } = await scanParts(request, parts, false));
  for (;;) {
    const relation = new Relation(context, typed, allowances);
    const rows = { ...(await relation.open(hasRescued)), shapes, contents: contentsOf(context, parts) };
    try {
      const result = await consume(rows);
      const counts: ReadCounts = { read: await relation.rowsRead(), ...(badRows && { badRows }) };
      if (context.skippedDataRows > 0) counts.skippedDataRows = context.skippedDataRows;
      if (allowances.rescuesDates) counts.dates = await dateMisfits(context, typed);
      if (typed.survey?.unclearTimes.length) counts.unclearTimes = typed.survey.unclearTimes;
      return { result, counts };
    } catch (error) {
      if (error instanceof LoadError || duck.signal?.aborted || isResourceError(error)) throw error;
      const stoppedAt = (reason: keyof typeof STOPS) => String(error).split('\n', 1)[0]?.includes(STOPS[reason]);
      const hasLines = typed.scans.every(({ line }) => line);
      // A search fails on a file that DuckDB cannot parse, and the slower parser then takes over.
      const orSlower = async (cause: unknown) => {
        if (!hasLines) return readExactly().then(() => null);
        await parquet.refuseDamaged();
        throw cause;
      };
      // Whatever is reported gives its line.
      if (stoppedAt('strayDate')) {
        if (!hasLines && settings.onNullDate !== 'silent') await readExactly();
        allowances.rescuesDates = true;
      } else if (!typed.survey && (stoppedAt('unsurveyed') || stoppedAt('pointOrThousands'))) {
        const survey = await surveyColumns(context, typed).catch(orSlower);
        if (survey?.unclearTimes.length && !hasLines) await readExactly();
        else if (survey) typed.survey = survey;
      } else if (stoppedAt('pointOrThousands')) {
        const unsettled = await unsettledPoint(context, typed).catch(orSlower);
        if (unsettled && hasLines) throw unsettledError(parts, unsettled);
        if (unsettled) await readExactly();
        else if (unsettled !== null) allowances.trustsPoints = true;
      } else if (stoppedAt('badRow') && !allowances.skipsBadRows) {
        if (!context.stage.isExact) await readExactly();
        typed.survey ??= await surveyColumns(context, typed);
        badRows = await new BadRowFinder(context, typed, files).find();
        if (badRows) reviewBadRows(request, badRows.files);
        allowances.skipsBadRows = true;
      } else await orSlower(error);
    }
  }
}
