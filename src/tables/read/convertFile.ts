import { copyFile, mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { ReadTools } from '../../core/model/readTools.js';
import { naturalKey } from '../../core/policy/order.js';
import { quoteCell } from '../../core/util/cells.js';
import { causeOf, describeError } from '../../core/util/errors.js';
import { baseName, fittingName } from '../../core/util/paths.js';
import { compareText } from '../../core/util/text.js';
import type { Duck } from '../duck.js';
import { innerName } from '../spec/fileNames.js';
import { fileError } from './messages.js';
import { ownName, type LocalFile } from './rows.js';

/** The failures that this file may have caused. Any other would meet every file, and is retried. */
const OF_THE_FILE = /^script_(threw|exited|timed_out|stuck)/;

/** Runs the script on a plain file, and returns what it has written, in name order. */
export async function convertFile(
  { scratch, signal }: Duck,
  file: LocalFile,
  script: string,
  tools: ReadTools,
): Promise<(LocalFile & { size: number })[]> {
  const folder = await mkdtemp(join(scratch, 'convert-'));
  const [inputDir, outputDir] = [join(folder, 'in'), join(folder, 'out')];
  for (const each of [inputDir, outputDir]) await mkdir(each);
  // Libraries go by the extension. It is a copy, so that the script cannot change the landed file.
  const inputPath = join(inputDir, fittingName(innerName(baseName(ownName(file))) || 'input', 0));
  await copyFile(file.path, inputPath);
  await tools.convert(script, { fileName: file.name, inputPath, outputDir }, signal).catch((error: unknown) => {
    if (!OF_THE_FILE.test(causeOf(error) ?? '')) throw error;
    // Errors such as Python's own quote the value at fault.
    const marked = describeError(error).replace(/(?<!\w)(['"])(.*)\1/, (_, __, cell: string) => quoteCell(cell));
    throw fileError(file, undefined, `It cannot be converted: ${marked.replace(/\.?$/, '.')}`);
  });
  await rm(inputDir, { recursive: true, force: true });

  const written = [];
  for (const name of (await readdir(outputDir, { recursive: true })).filter((each) => !/(^|\/)\./.test(each))) {
    const [path, member] = [join(outputDir, name), file.member === undefined ? name : `${file.member}/${name}`];
    const found = await stat(path);
    if (found.isFile() && name !== '_SUCCESS')
      written.push({ name: file.name, member, path, isConverted: true, size: found.size });
  }
  if (written.length > 0) return written.sort((a, b) => compareText(naturalKey(a.member), naturalKey(b.member)));
  throw fileError(
    file,
    undefined,
    `The script ${script} wrote no file to its output folder. For no rows, write an empty .csv file.`,
  );
}
