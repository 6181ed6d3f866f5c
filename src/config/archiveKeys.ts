import { ARCHIVE_FIELD, ARCHIVE_FIELDS } from '../core/policy/archiving.js';
import { pathProblem } from '../core/util/paths.js';
import type { Settings } from './valueTypes.js';
import * as types from './valueTypes.js';

const filePattern = types.scalar('file name', (pattern) => {
  const fields = [...pattern.matchAll(ARCHIVE_FIELD)].map(([, field = '']) => field.toLowerCase());
  const unknown = fields.find((field) => !ARCHIVE_FIELDS.some((known) => known === field));
  if (unknown !== undefined) {
    throw new types.InvalidValueError(
      `{${unknown}} is not known. The fields are {filename}, {timestamp} and {extension}.`,
    );
  }
  if (!fields.includes('filename'))
    throw new types.InvalidValueError('It needs {filename}, or two files would get the same name.');
  const problem = pattern.includes('/') ? 'it has a slash, and folders belong in ArchiveFolder' : pathProblem(pattern);
  if (problem) throw new types.InvalidValueError(`${types.quote(pattern)} is refused: ${problem}.`);
  return pattern;
});

export const ARCHIVE_KEYS = {
  MoveFilesToArchive: {
    type: types.flag,
    default: 'false',
    meaning: 'Move a source file to the archive once every object that matches it has pulled or skipped it.',
  },
  ArchiveFolder: {
    type: types.text,
    otherwise: '`archive` under `SourceFolder`',
    meaning:
      "Relative to the root of the source's container or bucket, to where an sftp `SourceFolder` starts, or to the directory of a `folder` connection.",
  },
  ArchiveFilePattern: {
    type: filePattern,
    default: '{filename}_{timestamp}{extension}',
    meaning: "The name in the archive. The timestamp is the file's last-modified time, as `yyyyMMddHHmmss`.",
  },
} satisfies Settings;
