import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { LoadError } from '../core/model/loads.js';
import { LandfallError, UsageError } from '../core/util/errors.js';
import { baseName } from '../core/util/paths.js';
import { shellWord } from '../core/util/text.js';
import { tableLines } from '../insights/tableLines.js';
import { localSample, type LocalSample } from '../samples/localSample.js';
import { Project, type NewObject } from '../samples/project.js';
import { proposeNames } from '../samples/proposeNames.js';
import { SeveralTablesError } from '../samples/readSamples.js';
import { EXIT, printResult, type CommonOptions } from './output.js';
import { resourcesFor } from './resources.js';

/** A zip file with several tables gives an object for each, or for the one that is named. */
async function proposeAll(project: Project, samples: readonly LocalSample[], given?: string): Promise<NewObject[]> {
  const naming = proposeNames(samples.map(({ name }) => name));
  try {
    return [await project.propose(samples, naming, given ?? (naming.name || project.source.connection))];
  } catch (error) {
    if (!(error instanceof SeveralTablesError)) throw error;
    const tables = error.filters.map((MemberFilter) => ({
      MemberFilter,
      name: MemberFilter.replace(/^\^|\[.*|\\/g, ''),
    }));
    const named = tables.filter(({ name }) => name.toLowerCase() === given?.toLowerCase());
    const objects: NewObject[] = [];
    for (const { name, MemberFilter } of named.length > 0 ? named : tables)
      objects.push(
        await project.propose(samples, naming, named.length > 0 || !given ? name : `${given}_${name}`, {
          MemberFilter,
        }),
      );
    return objects;
  }
}

function linesFor(
  { object, path, yaml }: NewObject,
  samples: readonly LocalSample[],
  { config = [] }: CommonOptions,
): string[] {
  const target = [shellWord(object.id), ...config.map((file) => `-c ${shellWord(file)}`)].join(' ');
  const isOld = samples.some(({ modifiedMs }) => Date.now() - modifiedMs > object.maxAgeMs);
  const steps = tableLines([
    [
      `landfall preview ${target} ${shellWord(relative('', samples.at(-1)?.path ?? ''))}`,
      '# shows the columns and the first rows',
    ],
    [
      `landfall pull ${target}${isOld ? ' --skip-stale-check' : ''}`,
      `# loads the files that ${object.connection} has${isOld ? ', however old they are' : ''}`,
    ],
  ]);
  const indented = (lines: string[]) => lines.map((line) => line && `  ${line}`);
  return [`Wrote ${relative('', path)}:`, '', ...indented(yaml.split('\n')), 'Next:', ...indented(steps)];
}

export async function add(
  [connection = '', ...files]: string[],
  options: CommonOptions & { name?: string },
): Promise<number> {
  const project = new Project(options.config, connection, (config) => resourcesFor(config, options));
  const { source } = project;
  const samples = files
    .map((file) => localSample(file, source))
    .filter(({ name }) => !/^(_SUCCESS$|\.|~\$)/.test(baseName(name)));
  if (samples.length === 0) throw new UsageError('Name a data file too, beside markers and hidden files.');
  const objects = await proposeAll(project, samples, options.name).catch((error: unknown) => {
    throw error instanceof LoadError ? new LandfallError(`Nothing was written. ${error.messageWithCells}`) : error;
  });
  for (const { path, yaml } of objects) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, yaml, { flag: 'wx' });
  }
  printResult(
    options,
    objects.map(({ object, path, yaml }) => ({ connection: object.connection, object: object.name, file: path, yaml })),
    objects.flatMap((each, at) => [...(at > 0 ? [''] : []), ...linesFor(each, samples, options)]),
  );
  return EXIT.done;
}
