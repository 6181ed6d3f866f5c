export default {
  forbidden: [{ name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } }],
  options: { tsPreCompilationDeps: true, includeOnly: '^src', tsConfig: { fileName: 'tsconfig.json' } },
};
