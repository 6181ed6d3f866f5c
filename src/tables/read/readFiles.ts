import { LoadError } from '../../core/model/loads.js';
import { isResourceError } from '../duck.js';
import { isTemporal } from '../spec/columnTypes.js';
import { columnKey } from '../spec/readSettings.js';
import { betterDateFormats, dateMisfits, firstInvalidValue, unsettledPoint, type FoundValue } from './findValues.js';
import { describeInvalidValue, describeUnsettledPoint, type Explanation } from './invalidValues.js';
import { fileError, suggesting } from './messages.js';
import type { ReadContext } from './readContext.js';
import { Relation, STOPS, type Allowances } from './relation.js';
import { LINES_PER_SHEET, RESCUED, type LocalFile, type ReadCounts, type Rows } from './rows.js';
import { scanParts, type ReadRequest } from './scanParts.js';
import { surveyColumns } from './survey.js';
import type { TypedScans } from './typedScans.js';
import { unpack, type Part } from './unpack.js';

function valueError(
  { sheets }: ReadContext,
  parts: readonly Part[],
  { file, line, cell }: FoundValue,
  { cause, suggestions }: Explanation,
): LoadError {
  const part = parts[file];
  const sheet = sheets.get(file)?.names[Math.floor(Number(line ?? 0) / LINES_PER_SHEET)];
  const error =
    !part || cell.column.pathGroup !== undefined
      ? fileError({ name: part?.name ?? '', path: '' }, undefined, cause)
      : fileError(
          { ...part, sheet },
          line ? Number(line) % LINES_PER_SHEET : undefined,
          cause,
          part.format === 'parquet' ? 'row' : undefined,
        );
  return suggesting(error, ...suggestions);
}

async function invalidValueError(context: ReadContext, typed: TypedScans, parts: readonly Part[]) {
  const found = await firstInvalidValue(context, typed);
  if (!found) return undefined;
  const patterns = isTemporal(found.cell.type) ? await betterDateFormats(context, typed, found.cell, found.text) : [];
  return valueError(context, parts, found, describeInvalidValue(found, patterns));
}

function contentsOf({ sheets }: ReadContext, parts: readonly Part[]): LocalFile[][] {
  const contents: LocalFile[][] = [];
  for (const part of parts)
    (contents[part.landed] ??= []).push({ ...part, path: sheets.get(part.position)?.textPath ?? part.path });
  return contents;
}

/**
 * Reads the files as one relation. `consume` must scan all of `rows.sql` exactly once, with no filter, because rows are
 * counted during that scan. It may be called again after it fails, and must then start from the beginning.
 */
export async function readFiles<T>(
  request: ReadRequest,
  consume: (rows: Rows) => Promise<T>,
): Promise<{ result: T; counts: ReadCounts }> {
  const { duck, settings, files, target } = request;
  const parts = await unpack(duck, settings, files);
  const hasRescued = target.fields.some(({ name }) => columnKey(name) === RESCUED);
  const allowances: Allowances = {};
  let { context, typed, parquet, shapes } = await scanParts(request, parts, true);
  for (;;) {
    const relation = new Relation(context, typed, allowances);
    const rows = { ...(await relation.open(hasRescued)), shapes, contents: contentsOf(context, parts) };
    try {
      const result = await consume(rows);
      const { read, nullKeys } = await relation.counts();
      const { droppedAsCorrupt } = context;
      const counts: ReadCounts = { read: read + droppedAsCorrupt, droppedForNullKey: nullKeys, droppedAsCorrupt };
      if (context.skippedDataRows > 0) counts.skippedDataRows = context.skippedDataRows;
      if (allowances.rescuesDates) counts.dates = await dateMisfits(context, typed);
      if (typed.survey?.unclearTimes.length) counts.unclearTimes = typed.survey.unclearTimes;
      return { result, counts };
    } catch (error) {
      if (error instanceof LoadError || duck.signal?.aborted || isResourceError(error)) throw error;
      const stoppedAt = (reason: keyof typeof STOPS) => String(error).split('\n', 1)[0]?.includes(STOPS[reason]);
      const hasLineNumbers = typed.scans.every(({ line }) => line);
      // A search fails on a file that DuckDB cannot parse, and the slower parser then takes over.
      const orSlower = async (cause: unknown) => {
        if (hasLineNumbers) throw cause;
        ({ context, typed, parquet, shapes } = await scanParts(request, parts, false));
        return null;
      };
      if (stoppedAt('strayDate')) allowances.rescuesDates = true;
      else if (!typed.survey && (stoppedAt('unsurveyed') || stoppedAt('pointOrThousands'))) {
        const survey = await surveyColumns(context, typed).catch(orSlower);
        if (survey) typed.survey = survey;
      } else if (stoppedAt('pointOrThousands')) {
        const unsettled = await unsettledPoint(context, typed).catch(orSlower);
        if (unsettled) throw valueError(context, parts, unsettled, describeUnsettledPoint(unsettled));
        if (unsettled !== null) allowances.trustsPoints = true;
      } else if (!hasLineNumbers) await orSlower(error);
      else {
        if (!stoppedAt('invalidValue')) await parquet.refuseDamaged();
        typed.survey ??= await surveyColumns(context, typed);
        throw (await invalidValueError(context, typed, parts)) ?? error;
      }
    }
  }
}
