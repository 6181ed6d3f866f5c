import { readFileSync } from 'node:fs';
import { FolderStore } from '../../src/storage/folderStore.js';
import { query } from '../tables/lake.js';
import type { Project } from './project.js';

/** The code blocks of docs/suppliers.md, by heading and language. */
export const COOKBOOK = Object.fromEntries(
  readFileSync(new URL('../../docs/suppliers.md', import.meta.url), 'utf8')
    .split(/^## /m)
    .slice(1)
    .map((section) => [
      section.slice(0, section.indexOf('\n')),
      Object.fromEntries(
        [...section.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, code]) => [language, code]),
      ),
    ]),
);

export const PYTHON_RECIPE = 'An API and a Python script';
export const FIXED_WIDTH_RECIPE = 'A fixed-width file';
/** Those that `landfall add` cannot propose, because they need a key or a script. */
export const OWN_RECIPES = ['An encrypted file', FIXED_WIDTH_RECIPE, 'Order lines inside orders', PYTHON_RECIPE];

/** The rows of a table in the project's `lake`, each with its cells joined by spaces. */
export const rowsIn = async (project: Project, table: string, select: string) =>
  (await query(new FolderStore(project.path('lake')), `Tables/${table}`, `concat_ws(' ', ${select})`)).flat();
