export default {
  // Programs that are started by their path, and so are imported nowhere.
  entry: ['bench/baselines/*.mjs', 'bench/harness/gauge.cjs', 'examples/**/*.js'],
  // What a release wrote is data, also where it is a script.
  ignore: ['test/fixtures/**'],
  // The tests start Azurite as a program, and the bundle loads DuckDB's bindings.
  ignoreDependencies: ['azurite', '@duckdb/node-bindings'],
  ignoreBinaries: ['prometheus-alertmanager', 'gpg', 'gpgconf'],
};
