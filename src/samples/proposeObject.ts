import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { FileShape } from '../core/model/profile.js';
import type { ReadSettings } from '../core/model/tableSettings.js';
import { sortFiles } from '../core/policy/order.js';
import { count } from '../core/util/text.js';
import { FolderStore } from '../storage/folderStore.js';
import { withLakehouse } from '../tables/lakehouse.js';
import type { LocalSample } from './localSample.js';
import { joined, type ObjectProposal, type Proposal } from './proposal.js';
import { proposeColumns } from './proposeColumns.js';
import { proposeMode } from './proposeMode.js';
import { SampleReader } from './readSamples.js';
import { renamedColumns, withVaryingColumns } from './varyingColumns.js';

/** What the readers have found out by themselves is written down, so that a later file cannot change it unnoticed. */
function detectedIn(shapes: readonly FileShape[], { settings }: Proposal): Proposal {
  const all = shapes.flatMap(({ detected }) => detected ?? []);
  const inAll = (key: 'delimiter' | 'sheet' | 'rowTag') =>
    new Set(all.map((detected) => detected[key])).size === 1 ? all[0]?.[key] : undefined;
  const [sheet, titles] = [inAll('sheet'), Math.max(0, ...all.map(({ titleRows = 0 }) => titleRows))];
  const title = `${count(titles, 'row')} above the header ${titles > 1 ? 'are' : 'is'} taken for a title, and skipped.`;
  return {
    // The name of a sheet with a date in it will change.
    settings: {
      Delimiter: inAll('delimiter')?.replace('\t', 'tab'),
      Sheet: sheet && !/\d\d/.test(sheet) ? sheet : undefined,
      RowTag: inAll('rowTag'),
    },
    comments: {
      Sheet: 'Only this sheet is loaded. For another sheet of the workbook, copy this file and change the name.',
      LoadTable: titles > 0 && settings.SkipFirstRows === undefined ? title : undefined,
    },
  };
}

/** `naming` has the settings that choose the files. `varies` says that each delivery has another name. */
export function proposeObject(
  samples: readonly LocalSample[],
  naming: Proposal & { varies: boolean },
  resolve: (settings: Proposal['settings']) => ReadSettings,
): Promise<ObjectProposal> {
  const files = sortFiles(
    samples.map((sample) => ({ ...sample, size: null, etag: '' })),
    { by: 'name', descending: false, readsDates: true },
  );
  return withLakehouse(new FolderStore(process.cwd()), {}, async (lakehouse) => {
    const readWith = (start: Proposal) => new SampleReader(lakehouse, files, resolve).read(start);
    const first = await readWith(naming);
    const renamed = renamedColumns(first.shapes);
    const Columns = Array.from(renamed, ([SourceColumn, Aliases]) => ({ SourceColumn, Aliases }));
    const isRenamed = Columns.length > 0 && !first.settings.Columns;
    const read = isRenamed
      ? await readWith(joined(first, { settings: { Columns, OtherColumns: 'keep' }, comments: {} }))
      : first;
    const { rows, shapes, isTyped, skippedDataRows } = read;
    const detected = detectedIn(shapes, read);
    const hints = {
      delimiter: shapes[0]?.detected?.delimiter,
      isTyped,
      hasZone: resolve(read.settings).timeZone !== undefined,
    };
    const typed = withVaryingColumns(await proposeColumns(rows, hints), shapes, renamed);

    const mayBeKey = typed.columns.filter(({ settings }) => /^(string|bigint)$/.test(String(settings.SourceDataType)));
    const key = await rows.likelyKey(mayBeKey.map(({ settings }) => String(settings.SourceColumn)));
    const keyEntry = typed.columns.find(({ settings }) => settings.SourceColumn === key);
    if (keyEntry)
      keyEntry.comments.IsPrimaryKey =
        'It is a likely key, since no sample repeats a value. If it is one, add IsPrimaryKey: true.';
    const lastTwo = shapes.flatMap(({ columns }, position) => (columns.length > 0 ? position : [])).slice(-2);
    const overlap = lastTwo.length === 2 ? await rows.overlapOf(lastTwo, key) : undefined;
    const hasMarker = files.some(({ path }) => existsSync(join(dirname(path), '_SUCCESS')));
    const mode = naming.varies
      ? [
          proposeMode(
            files.map(({ name }) => name),
            hasMarker,
            overlap,
          ),
        ]
      : [];

    const skipped =
      skippedDataRows > 0 && `The settings below leave out ${count(skippedDataRows, 'row')} that could be data.`;
    const table = {
      settings: { LoadTable: true },
      comments: { LoadTable: [detected.comments.LoadTable, skipped].filter(Boolean).join(' ') },
    };
    // Names that a way out has listed leave the other cells out on purpose.
    const others = {
      settings: { Columns: null, OtherColumns: read.settings.Columns && !read.settings.OtherColumns ? null : 'keep' },
      comments: { OtherColumns: 'A column that the supplier adds is loaded as text.' },
    };
    return {
      ...joined(
        naming,
        ...mode,
        table,
        { ...detected, comments: { Sheet: detected.comments.Sheet } },
        read,
        typed,
        others,
      ),
      columns: typed.columns,
    };
  });
}
