import { readFile } from 'node:fs/promises';

/** It ships with the package. */
export const readRunbook = (): Promise<string> => readFile(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
