import type { FileStore } from '../core/model/ports.js';
import { printable } from '../core/util/text.js';
import { DeltaLog } from './delta/log.js';
import type { Field } from './delta/types.js';
import { withLakehouse } from './lakehouse.js';

const NEITHER = 'The SQL endpoint and Direct Lake';

/** What cannot show a column of each type. */
const LEFT_OUT_BY = new Map([
  ['struct', NEITHER],
  ['array', NEITHER],
  ['map', NEITHER],
  ['timestamp_ntz', NEITHER],
  ['binary', 'Direct Lake'],
]);

function describeColumn(table: string, { name, type }: Field): string[] {
  const kind = typeof type === 'string' ? type : type.type;
  const reader = LEFT_OUT_BY.get(kind);
  return reader ? [`${reader} cannot show the column ${printable(name)} (${kind}) of Tables/${table}.`] : [];
}

/** A sentence for each column of the table that Fabric's readers cannot show. */
export const describeHiddenColumns = (store: FileStore, table: string): Promise<string[]> =>
  withLakehouse(store, {}, async (lakehouse) => {
    const { fields } = await new DeltaLog(lakehouse, `Tables/${table}`).snapshot();
    return fields.flatMap((field) => describeColumn(table, field));
  });
