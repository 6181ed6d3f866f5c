/** What each folder of src may import, in addition to itself and core. The folders that are not listed may import any. */
const MAY_IMPORT = {
  core: [],
  operators: [],
  'tables/spec': [],
  sinks: [],
  config: ['tables/spec', 'encoding.ts'],
  storage: ['timeout.ts'],
  tables: ['storage', 'encoding.ts'],
  effects: ['storage', 'timeout.ts', 'encoding.ts'],
  streams: ['operators', 'storage', 'config', 'timeout.ts'],
  replay: ['streams', 'effects', 'storage', 'config', 'encoding.ts'],
  insights: ['replay', 'storage', 'config'],
  http: ['insights', 'streams', 'config', 'storage/pastEntries.ts', 'timeout.ts'],
};

const inSrc = (...names) => `^src/(${names.join('|')})(/|$)`;

const layers = Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
  name: `imports-of-${folder}`,
  from: { path: inSrc(folder) },
  to: { path: '^src', pathNot: inSrc(folder, 'core', ...allowed) },
}));

export default {
  forbidden: [
    { name: 'no-cycles', from: {}, to: { circular: true } },
    { name: 'nothing-imports-the-cli', from: { pathNot: inSrc('cli') }, to: { path: inSrc('cli') } },
    { name: 'freshness-builds-on-policy', from: { path: inSrc('core/policy') }, to: { path: inSrc('core/freshness') } },
    {
      name: 'both-build-on-the-calendar',
      from: { path: inSrc('core/calendar') },
      to: { path: inSrc('core/policy', 'core/freshness') },
    },
    {
      name: 'core-holds-only-what-the-pipeline-uses',
      from: { path: '^src/runtime/createProcessor.ts$' },
      to: { path: inSrc('core'), reachable: false },
    },
    ...layers,
  ].map((rule) => ({ ...rule, severity: 'error' })),
  // Type imports count too.
  options: { tsPreCompilationDeps: true, includeOnly: '^src', tsConfig: { fileName: 'tsconfig.json' } },
};
