// Prints the seconds from loading DuckDB to the finished file, the same span as a processor's first load.
const [reader, file] = process.argv.slice(2);
const startMs = performance.now();
const { DuckDBInstance } = await import('@duckdb/node-api');
const offline = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
const connection = await (await DuckDBInstance.create(':memory:', offline)).connect();
await connection.run(`COPY (FROM ${reader}($1)) TO 'copy.parquet'`, [file]);
console.log((performance.now() - startMs) / 1000);
