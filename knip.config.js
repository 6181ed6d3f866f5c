export default {
  // Programs that are started by their path, and so are imported nowhere.
  entry: [
    'src/effects/scripts/{child,lifeline,python/host}.ts',
    'bench/baselines/*.mjs',
    'bench/harness/gauge.cjs',
    'examples/**/*.js',
  ],
  // What a release wrote is data, also where it is a script.
  ignore: ['test/fixtures/**'],
  // The tests start these as programs.
  ignoreDependencies: ['azurite'],
  ignoreBinaries: ['prometheus-alertmanager', 'gpg', 'gpgconf'],
};
