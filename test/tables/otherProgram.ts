import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { FolderStore } from '../../src/storage/folderStore.js';
import { DeltaLog } from '../../src/tables/delta/log.js';
import { DataScan } from '../../src/tables/delta/scan.js';
import { withLakehouse } from '../../src/tables/lakehouse.js';

const field = (name: string, type = 'string') => ({ name, type, nullable: true, metadata: {} });

/** Writes to a table without partitions as Spark would. `lake` is the lakehouse's folder. */
export function otherProgram(lake: string, table = 'orders') {
  const folder = `Tables/${table}`;

  /** `select` is over the table `t`, and gives the rows of one new data file. */
  const commit = (
    operation: string,
    select: string | undefined,
    { replaces = false, dataChange = true, metaData = undefined as object | undefined },
  ) =>
    withLakehouse(new FolderStore(lake), {}, async (lakehouse) => {
      const log = new DeltaLog(lakehouse, folder);
      const snapshot = await log.snapshot();
      const { files, metadata } = snapshot;
      const actions: object[] = [{ commitInfo: { timestamp: Date.now(), operation, engineInfo: 'Apache-Spark' } }];
      if (!metadata) actions.push({ protocol: { minReaderVersion: 1, minWriterVersion: 2 } });
      if (metaData)
        actions.push({
          metaData: {
            id: randomUUID(),
            format: { provider: 'parquet' },
            partitionColumns: [],
            ...metadata,
            ...metaData,
          },
        });
      if (replaces)
        actions.push(...files.map(({ path }) => ({ remove: { path, deletionTimestamp: Date.now(), dataChange } })));
      if (select) {
        const rows = metadata
          ? (await DataScan.of(lakehouse, folder, snapshot, files)).sql(files)
          : 'SELECT 0, 0 AS _landfall_data_file';
        const path = `part-${randomUUID()}.parquet`;
        await lakehouse.store.put(`${folder}/${path}`, Buffer.alloc(0));
        const local = join(lake, folder, path);
        const [{ Count }] = await lakehouse.duck.all(
          `COPY (WITH t AS (SELECT * EXCLUDE (_landfall_data_file) FROM (${rows})) FROM (${select})) TO '${local}'`,
        );
        const [nullCount] = await lakehouse.duck.all(`SELECT (count(*) - count(COLUMNS(*)))::INTEGER FROM '${local}'`);
        const stats = JSON.stringify({ numRecords: Number(Count), nullCount });
        actions.push({
          add: {
            path,
            partitionValues: {},
            size: statSync(local).size,
            modificationTime: Date.now(),
            dataChange,
            stats,
          },
        });
      }
      if (!(await log.create(snapshot.version + 1, actions))) throw new Error('another writer came first');
    });

  return {
    /** A table of text columns, but for those in `types`. `rows` is SQL, such as `('1', 'a'), ('2', 'b')`. */
    create: (columns: string[], rows: string, types: Record<string, string> = {}) =>
      commit('CREATE TABLE AS SELECT', `FROM (VALUES ${rows}) v(${columns.join()})`, {
        metaData: {
          schemaString: JSON.stringify({ type: 'struct', fields: columns.map((name) => field(name, types[name])) }),
        },
      }),
    append: (select: string) => commit('WRITE', `SELECT ${select}`, {}),
    delete: (where: string) => commit('DELETE', `FROM t WHERE NOT coalesce(${where}, false)`, { replaces: true }),
    update: (column: string, value: string, where: string) =>
      commit('UPDATE', `SELECT * REPLACE (if(${where}, ${value}, ${column}) AS ${column}) FROM t`, { replaces: true }),
    optimize: () => commit('OPTIMIZE', 'FROM t', { replaces: true, dataChange: false }),
    setProperties: (configuration: object) => commit('SET TBLPROPERTIES', undefined, { metaData: { configuration } }),
    /** Leaves only a checkpoint and the last commit, as the log's retention does in time. */
    expireLog: () =>
      withLakehouse(new FolderStore(lake), {}, async (lakehouse) => {
        const log = new DeltaLog(lakehouse, folder);
        const snapshot = await log.snapshot();
        await log.checkpoint(snapshot);
        for (const { name } of (await lakehouse.store.list(`${folder}/_delta_log`)).files)
          if (parseInt(name, 10) < snapshot.version) await lakehouse.store.delete(`${folder}/_delta_log/${name}`);
      }),
    /** Deletes every data file that the latest version does not have. */
    vacuum: () =>
      withLakehouse(new FolderStore(lake), {}, async (lakehouse) => {
        const { tombstones } = await new DeltaLog(lakehouse, folder).snapshot();
        for (const { path } of tombstones.values()) await lakehouse.store.delete(`${folder}/${path}`);
      }),
  };
}
