import { fileURLToPath } from 'node:url';

/** The path of a file in Landfall's own package. This module is two folders deep, as source, compiled and in the bundle. */
export const packageFile = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
