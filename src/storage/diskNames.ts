import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';

// A name on disk is any bytes. One that is not UTF-8 is read as Latin-1, which keeps each byte.

const inFolder = (folder: Buffer, name: Buffer): Buffer => Buffer.concat([folder, Buffer.from('/'), name]);

const escaped = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

const NOT_PLAIN = /[\\\x80-\xff]/;

/** `entry` has one character for each byte. */
export const pathOfEntry = (directory: string | Buffer, entry: string): string | Buffer =>
  typeof directory === 'string' && !NOT_PLAIN.test(entry)
    ? `${directory}/${entry}`
    : inFolder(Buffer.from(directory), Buffer.from(entry, 'latin1'));

/** The name under which such an entry is known. No path may have a backslash, so that becomes `%5C`. */
export function nameOfEntry(directory: string | Buffer, name: string): string {
  if (!NOT_PLAIN.test(name)) return name;
  const bytes = Buffer.from(name, 'latin1');
  if (isUtf8(bytes)) return bytes.toString().replaceAll('\\', escaped);
  const hasTwin = existsSync(inFolder(Buffer.from(directory), Buffer.from(name)));
  return name.replace(hasTwin || name.includes('\\') ? /[\\\x80-\xff]/g : /\\/g, escaped);
}

function spellingsOf(name: string): Buffer[] {
  const byteOf = (code: string) => String.fromCharCode(parseInt(code.slice(1), 16));
  const latin1 = /[^\0-\xff]/.test(name)
    ? undefined
    : Buffer.from(name.replace(/%(5C|[89A-F][\dA-F])/g, byteOf), 'latin1');
  const plain = [name, name.replaceAll('%5C', '\\')].map((each) => Buffer.from(each));
  return latin1 && !isUtf8(latin1) ? [...plain, latin1] : plain;
}

/** The bytes of the path below `root` that `nameOfEntry` gives this path for. A new file gets a name in UTF-8. */
export function pathOnDisk(root: string, path: string): string | Buffer {
  const plain = path === '' ? root : `${root}/${path}`;
  if (!/[%\x80-\xff]/.test(path) || existsSync(plain)) return plain;
  return path.split('/').reduce<Buffer>((folder, name) => {
    const paths = spellingsOf(name).map((each) => inFolder(folder, each));
    return paths.find((each) => existsSync(each)) ?? inFolder(folder, Buffer.from(name));
  }, Buffer.from(root));
}
