import { detect } from 'chardet';
import { LoadError } from '../core/model/loads.js';
import type { FileShape } from '../core/model/profile.js';
import { inWords, type Suggestion } from '../core/model/suggestion.js';
import type { ReadSettings } from '../core/model/tableSettings.js';
import { describeGroups, refuseWithoutGoodRow, tooManyBadRows } from '../core/policy/badRows.js';
import { hideCells } from '../core/util/cells.js';
import { sum } from '../core/util/statistics.js';
import { count } from '../core/util/text.js';
import type { Lakehouse } from '../tables/lakehouse.js';
import { bytesOf } from '../tables/read/fileBytes.js';
import { readFiles } from '../tables/read/readFiles.js';
import { unpack } from '../tables/read/unpack.js';
import type { LocalSample } from './localSample.js';
import { joined, type Proposal } from './proposal.js';
import { SampleRows } from './sampleRows.js';

// The loader's refusals name their ways out. Following those finds the settings with which the samples are read.

const MAX_TRIES = 40;
const ENCODING_SAMPLE_BYTES = 200_000;
/** More short rows than this are the supplier's habit, and not damage. */
const MAX_BAD_SHARE = 0.05;

export interface ReadSamples extends Proposal {
  rows: SampleRows;
  shapes: FileShape[];
  isTyped: boolean;
  skippedDataRows: number;
}

/** The zip file has several tables, and each filter chooses one. */
export class SeveralTablesError extends Error {
  constructor(readonly filters: readonly string[]) {
    super('several tables');
  }
}

/** What the message says before its advice, and the other ways out. */
function commentOn({ message, suggestions }: LoadError, taken: Suggestion): string {
  // The first sentence names the other lists of a JSON file, and hides a name that may be a cell.
  const others = suggestions
    .filter((each) => each !== taken && each.quotesCells === undefined && (each.settings.JsonPath ?? '$') === '$')
    .slice(0, 2);
  const risk = taken.settings.AllowShortRows
    ? ' If cells are missing in the middle of such rows, the others are loaded into the wrong columns: then set MaxBadRows instead.'
    : '';
  const [cause] = message.split(/(?<=\.) (?=To |If |Set |Check |The row may)/);
  return hideCells(
    `${cause ?? ''}${risk}${others.length > 0 ? ` If this setting is wrong, try ${others.map(inWords).join(', or ')}.` : ''}`,
  );
}

export class SampleReader {
  private readonly tried = new Set<string>();
  private doubtful?: ReadSamples;

  /** `resolve` adds what the connection and `Defaults` set. */
  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly files: readonly LocalSample[],
    private readonly resolve: (settings: Proposal['settings']) => ReadSettings,
  ) {}

  /** Prefers settings that leave out no row that looks like data. */
  async read(start: Proposal): Promise<ReadSamples> {
    const found = await this.search(start);
    const read = found instanceof LoadError || !found ? this.doubtful : found;
    if (!read) throw found instanceof LoadError ? found : new LoadError('The samples cannot be read.');
    return read;
  }

  /** If no way out works, it gives the refusal at which the likeliest ends. */
  private async search(proposal: Proposal): Promise<ReadSamples | LoadError | undefined> {
    if (this.tried.size === this.tried.add(JSON.stringify(proposal.settings)).size || this.tried.size > MAX_TRIES)
      return undefined;
    try {
      const read = await this.tryRead(proposal);
      if (read.skippedDataRows === 0 || this.tried.size === 1) return read;
      this.doubtful ??= read;
      return undefined;
    } catch (error) {
      if (!(error instanceof LoadError)) throw error;
      const filters = error.suggestions.flatMap(({ settings }) =>
        typeof settings.MemberFilter === 'string' ? settings.MemberFilter : [],
      );
      if (filters.length > 0 && !('MemberFilter' in proposal.settings)) throw new SeveralTablesError(filters);
      let next: LoadError | undefined;
      for (const way of await this.waysOut(error, proposal)) {
        const found = await this.search(joined(proposal, way));
        if (found instanceof LoadError) next ??= found;
        else if (found) return found;
      }
      return next ?? error;
    }
  }

  private async waysOut(error: LoadError, { settings }: Proposal): Promise<Proposal[]> {
    const ways = error.suggestions.map((way): Proposal => {
      if (way.column === undefined)
        return { settings: way.settings, comments: { [Object.keys(way.settings)[0] ?? '']: commentOn(error, way) } };
      const Columns = [settings.Columns ?? [], { SourceColumn: way.column, ...way.settings }].flat();
      return { settings: { Columns, OtherColumns: 'keep' }, comments: {} };
    });
    if (!ways.some((way) => 'Encoding' in way.settings)) return ways;
    const comments = {
      Encoding:
        'The text is not UTF-8, and this is a guess from its bytes. Check the accented letters with landfall preview.',
    };
    const guess = { settings: { Encoding: await this.encodingOf(error.file, this.resolve(settings)) }, comments };
    return [guess, ...ways.map((way) => ({ ...way, comments }))];
  }

  /** Only the lines that are not ASCII tell encodings apart. */
  private async encodingOf(name: string | undefined, settings: ReadSettings): Promise<string | undefined> {
    let text = '';
    for (const part of await unpack(
      this.lakehouse.duck,
      settings,
      this.files.filter((file) => file.name === name),
    )) {
      for await (const bytes of bytesOf(part)) {
        text += bytes
          .toString('latin1')
          .split('\n')
          .filter((line) => /[^\t\r -~]/.test(line))
          .join('\n');
        if (text.length > ENCODING_SAMPLE_BYTES) break;
      }
    }
    return detect(Buffer.from(text, 'latin1'))
      ?.toLowerCase()
      .replace(/^iso-8859-1$/, 'windows-1252');
  }

  private async tryRead(proposal: Proposal): Promise<ReadSamples> {
    const { lakehouse, files } = this;
    const settings = this.resolve(proposal.settings);
    const limit: Proposal = { settings: {}, comments: {} };
    const { result, counts } = await readFiles(
      {
        duck: lakehouse.duck,
        settings,
        files,
        target: { fields: [], keys: [] },
        deliveredMs: Date.now(),
        onBadRows(all) {
          refuseWithoutGoodRow(all);
          const { rows = 0, error } = tooManyBadRows(all, settings.maxBadRows) ?? {};
          if (!error) return;
          const share = rows / sum(all.map(({ records }) => records));
          if (share > (error.suggestions.length > 0 ? MAX_BAD_SHARE : 0.5)) throw error;
          limit.settings.MaxBadRows = rows;
          limit.comments.MaxBadRows = hideCells(
            `The samples have ${count(rows, 'bad row')}, which this leaves out: ${describeGroups(all, () => true)}.`,
          );
        },
      },
      await unpack(lakehouse.duck, settings, files),
      async (rows) => ({ ...rows, sql: rows.columns.length > 0 ? await lakehouse.toScratch(rows.sql) : '' }),
    );
    if (counts.read === 0)
      throw new LoadError('The samples have no rows, so they do not show what their columns hold.');
    const { sql, columns, shapes, contents = [] } = result;
    return {
      ...joined(proposal, limit),
      rows: new SampleRows(lakehouse.duck, sql, columns, settings),
      shapes,
      isTyped: contents.flat().some((part) => 'format' in part && part.format === 'parquet'),
      skippedDataRows: counts.skippedDataRows ?? 0,
    };
  }
}
