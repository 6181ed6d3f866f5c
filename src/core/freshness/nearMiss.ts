import type { FileVersion } from '../model/files.js';
import type { ObjectSettings } from '../model/settings.js';
import { roleOfBaseName, watchesFolder } from '../policy/select.js';
import { boundedRegExp } from '../util/boundedRegExp.js';
import { memoize } from '../util/collections.js';
import { baseName, folderOf } from '../util/paths.js';

interface NearMiss {
  /** Named by its path from the object's folder. */
  file: FileVersion;
  wrong: ('case' | 'extension' | 'sub-folder')[];
}

/** The name with each of its last extensions left off, and with the wanted ones in their place. */
function withOtherExtensions(name: string, wanted: readonly string[]): string[] {
  const shorter = (text: string) => text.replace(/\.[^.]*$/, '');
  const stems = [name, shorter(name), shorter(shorter(name))];
  return stems.flatMap((stem) => [stem, ...wanted.map((extension) => `${stem}.${extension}`)]);
}

/** The words that follow the last or the last two dots of a pattern: `csv` and `txt` in `\.(csv|txt)$`. */
function extensionsIn(pattern: string): string[] {
  const [last = [], before = []] = pattern
    .split('.')
    .slice(1)
    .reverse()
    .map((part) => part.replace(/\\[a-z]/gi, '').match(/[a-z0-9]+/gi) ?? []);
  return [...last, ...before.flatMap((first) => last.map((second) => `${first}.${second}`))];
}

const inAnyCase = memoize((regex: RegExp) =>
  regex.ignoreCase ? regex : boundedRegExp(regex.source, `${regex.flags}i`),
);

/** The files that the object skipped only because of their letter case, their extension or a sub-folder. */
export function nearMisses(object: ObjectSettings, files: readonly FileVersion[]): NearMiss[] {
  const { regex, source } = object.filter;
  const anyCase = inAnyCase(regex);
  const extensions = extensionsIn(source);

  function mismatchesIn(name: string): NearMiss['wrong'] | undefined {
    if (regex.test(name)) return [];
    if (anyCase.test(name)) return ['case'];
    const others = withOtherExtensions(name, extensions);
    if (others.some((other) => regex.test(other))) return ['extension'];
    return others.some((other) => anyCase.test(other)) ? ['case', 'extension'] : undefined;
  }

  return files.flatMap((file) => {
    const name = baseName(file.name);
    const isNoData =
      object.exclude.test(name) ||
      ['marker', 'success'].includes(roleOfBaseName(object, name) ?? '') ||
      name.endsWith('_fileinfo.json');
    const wrong = isNoData ? undefined : mismatchesIn(name);
    if (wrong && !watchesFolder(object, folderOf(file.name))) wrong.push('sub-folder');
    return wrong && wrong.length > 0 ? [{ file, wrong }] : [];
  });
}
