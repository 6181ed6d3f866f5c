import { StoreError } from '../core/util/errors.js';
import { pathProblem } from '../core/util/paths.js';

/** Every store calls this first, so that no name can lead out of its root. */
export function checkedPath(path: string): string {
  const problem = pathProblem(path);
  if (problem) throw new StoreError('bad_name', `the name "${path}" is refused: ${problem}`);
  return path;
}
