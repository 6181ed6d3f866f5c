import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { stringify } from 'yaml';
import { describeError, LandfallError, UsageError } from '../core/util/errors.js';
import { ConfigError } from './diagnostics.js';
import { explicitSettings } from './explicit.js';
import { loadConfig, type ExplainedConfig } from './load.js';
import { foldersBeside } from './project.js';
import { realPath } from './resolveSteps.js';

function refuseSources(file: string, mainFiles: readonly string[]): void {
  const sources = mainFiles.flatMap((main) => [main, ...foldersBeside(main)]);
  const source = sources.find((path) => (realPath(file) + sep).startsWith(realPath(path) + sep));
  if (source) throw new UsageError(`${source} is part of the configuration that is being saved. Name another file.`);
}

/** Writes the explicit settings to `file`, an absolute path. Returns the written keys whose values are confidential. */
export function saveConfig(explained: ExplainedConfig, file: string): string[] {
  if (existsSync(file) && !statSync(file).isFile())
    throw new UsageError(`${file} is not a file. Name one, such as saved.yaml.`);
  refuseSources(file, explained.config.files);
  const { settings, confidential } = explicitSettings(explained, dirname(file));
  const tempFile = join(dirname(file), `.${randomUUID()}.tmp`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    const content = foldersBeside(file).length > 0 ? { ReadFolders: false, ...settings } : settings;
    const text = /\.json$/i.test(file)
      ? `${JSON.stringify(content, null, 2)}\n`
      : stringify(content, { lineWidth: 0, singleQuote: true });
    writeFileSync(tempFile, text, { mode: confidential.length > 0 ? 0o600 : 0o666 });
    // The merged file can exceed a limit even though each source file loads.
    loadConfig(tempFile, { bronzeOptional: true });
    renameSync(tempFile, file);
    return confidential;
  } catch (error) {
    if (existsSync(tempFile)) rmSync(tempFile);
    const loadError = error instanceof ConfigError && error.diagnostics.find(({ level }) => level === 'error');
    throw new LandfallError(
      `${file} was not saved: ${loadError ? `it would not load. ${loadError.message}` : describeError(error)}`,
    );
  }
}
