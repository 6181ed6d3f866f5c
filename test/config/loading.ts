import { relative } from 'node:path';
import { ConfigError, type Diagnostic } from '../../src/config/diagnostics.js';
import { loadConfig } from '../../src/config/load.js';
import { makeProject } from '../support/project.js';

type Files = Parameters<typeof makeProject>[1];

/** Four lines: bronze, and the connection `c`. */
export const BASE = `Bronze: lake
Connections:
  - ConnectionName: c
    <<: { ConnectionType: azblob, KeyvaultSecretConnectionstring: storage, Container: inbox }
`;

/** `BASE` and one object. The given lines start on line 8. */
export const objectSetting = (...lines: string[]) =>
  `${BASE}Objects:\n  - Connection: c\n    SourceTable: a.csv\n${lines.map((line) => `    ${line}\n`).join('')}`;

export const load = (yaml: string, files?: Files) => loadConfig(makeProject(yaml, files).path('landfall.yaml'));

/** The diagnostics of one level, as `file:line key: message`. */
export function diagnosticsOf(level: Diagnostic['level'], yaml: string, files?: Files): string[] {
  const { cwd, path } = makeProject(yaml, files);
  let diagnostics: readonly Diagnostic[];
  try {
    diagnostics = loadConfig(path('landfall.yaml')).diagnostics;
  } catch (error) {
    if (!(error instanceof ConfigError) || level !== 'error') throw error;
    diagnostics = error.diagnostics;
  }
  return diagnostics
    .filter((each) => each.level === level)
    .map(({ file, line, key = '', message }) => `${relative(cwd, file)}:${line} ${key}: ${message}`);
}
