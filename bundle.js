// Replaces the compiled command with a bundle, because Node takes longer to load 900 modules than a small pull takes.
// The library beside it stays as `tsc` wrote it.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const OUTPUT = 'dist/cli';
/** What a usual pull loads. The other packages stay in node_modules. */
const BUNDLED = [
  '@azure/storage-blob',
  '@duckdb/node-api',
  '@streamparser/json',
  'commander',
  'croner',
  'encoding-sniffer',
  'fastest-levenshtein',
  'iconv-lite',
  'luxon',
  'numfmt',
  'p-limit',
  'picomatch',
  'pino',
  'rxjs',
  'sax',
  'yaml',
  'yauzl',
  'zod',
];

const { dependencies, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const { metafile, outputFiles } = await build({
  entryPoints: ['src/cli/main.ts'],
  outdir: OUTPUT,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // The ES modules of RxJS can be shaken, and its CommonJS build cannot.
  alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !BUNDLED.includes(name)),
  // For the packages that are CommonJS.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  legalComments: 'none',
  metafile: true,
  write: false,
});

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(`${folder}/${file}`, 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
for (const name of readdirSync(OUTPUT)) rmSync(`${OUTPUT}/${name}`, { recursive: true });
for (const { path, contents } of outputFiles)
  writeFileSync(path, contents, { mode: path.endsWith('main.js') ? 0o755 : 0o644 });
writeFileSync(
  `${OUTPUT}/LICENSES.txt`,
  [...new Set(packages)]
    .sort()
    .map(licenceOf)
    .join(`\n\n${'-'.repeat(80)}\n\n`),
);
