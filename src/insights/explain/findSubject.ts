import { existsSync } from 'node:fs';
import { isAbsolute, resolve, sep } from 'node:path';
import { findObject } from '../../config/findObject.js';
import { LAKEHOUSE, LOCAL_DISK, type ObjectSettings } from '../../core/model/settings.js';
import { UsageError } from '../../core/util/errors.js';
import { isAtOrBelow, joinPath } from '../../core/util/paths.js';
import { listSome } from '../../core/util/text.js';
import type { Subject } from './explanation.js';
import { addressesNearlyMatching } from './routing.js';
import { addressesMatching, addressOfPath, addressOfUrl, describeAddress, type FileAddress } from './subject.js';

/** Resolves a path to a file, if it fits a source in the configuration. */
function knownFile(objects: readonly ObjectSettings[], text: string): FileAddress | undefined {
  const inContainer = addressOfPath(text);
  const watches = (container: string) => objects.filter(({ address }) => address.container === container);
  const onDisk = { container: LOCAL_DISK, path: resolve(text).replaceAll(sep, '/') };
  const isWatchedOnDisk = watches(LOCAL_DISK).some(
    ({ address: { folder } }) => folder !== onDisk.path && isAtOrBelow(onDisk.path, folder),
  );
  if (/^\.\.?[/\\]/.test(text) || (isAbsolute(text) && isWatchedOnDisk)) return onDisk;
  if (inContainer.path !== '' && watches(inContainer.container).length > 0) return inContainer;
  if (text.startsWith('Files/') && watches(LAKEHOUSE).length > 0) return { container: LAKEHOUSE, path: text };
  if (isAbsolute(text) || (isWatchedOnDisk && (inContainer.path !== '' || existsSync(text)))) return onDisk;

  const inTree = text.includes('/') ? addressesMatching(objects, text) : [];
  if (inTree.length === 1) return inTree[0];

  // A base name, alone or after its connection.
  const own = objects.filter(({ connection }) => connection.toLowerCase() === inContainer.container);
  const name = inContainer.path === '' ? text : inContainer.path;
  const candidates = name.includes('/') ? own.filter(({ subfolders }) => subfolders) : name === text ? objects : own;
  const matches = addressesMatching(candidates, name);
  const places = matches.length > 0 ? matches : addressesNearlyMatching(candidates, name);
  if (places.length > 1) throw new UsageError(`"${text}" is ambiguous. Use ${listSome(places, describeAddress)}.`);
  const [address, ...others] = new Map(own.map((object) => [JSON.stringify(object.address), object.address])).values();
  const isFileOfConnection = address && others.length === 0 && inContainer.path.includes('.');
  return places[0] ?? (isFileOfConnection ? { ...address, path: joinPath(address.folder, name) } : undefined);
}

/** The container of a server is the start of its files' addresses. */
function fileOnServer(objects: readonly ObjectSettings[], text: string): FileAddress | undefined {
  const containers = [...new Set(objects.flatMap(({ server, address }) => (server ? address.container : [])))];
  const container = containers.sort().findLast((each) => text.startsWith(`${each}/`));
  if (container) return { container, path: text.slice(container.length + 1) };
  if (!/^(sftp|s3):/i.test(text)) return undefined;
  throw new UsageError(`No object watches that server or bucket. Watched: ${listSome(containers, String) || 'none'}.`);
}

/** Resolves an object name, a path or a URL. An object takes precedence over a file, unless `asFile` is set. */
export function findSubject(
  objects: ObjectSettings[],
  text: string,
  asFile = false,
): Subject & { alsoFile?: FileAddress } {
  if (/^[a-z][a-z0-9]*:\/\//i.test(text)) return { file: fileOnServer(objects, text) ?? addressOfUrl(text) };
  const wanted = text.toLowerCase();
  const path = addressOfPath(text);
  if (!asFile && objects.some(({ id, name }) => [id, name].some((is) => is.toLowerCase() === wanted))) {
    const isPathToo = addressesMatching(objects, path.path.split('/').at(-1) ?? '').some(
      (address) => describeAddress(address) === describeAddress(path),
    );
    return { object: findObject({ objects }, text), alsoFile: isPathToo ? path : undefined };
  }
  const file = text.endsWith('/') ? undefined : knownFile(objects, text);
  if (
    text.endsWith('/') ||
    objects.some(({ address }) => address.container === file?.container && address.folder === file.path)
  )
    throw new UsageError(`"${text}" is a folder. Name a file in it, or an object.`);
  if (file) return { file };
  const own = objects.filter(({ connection }) => connection.toLowerCase() === path.container);
  if (path.path === '' && own.length > 0)
    throw new UsageError(`"${text}" is a connection. Name one of its objects: ${listSome(own, ({ id }) => id)}.`);
  if (path.path !== '' && (asFile || own.length === 0)) return { file: path };
  if (asFile || /\.\w+$/.test(text))
    throw new UsageError(
      `No object is named "${text}" or matches a file of that name. Give the file's full path, or its URL.`,
    );
  return { object: findObject({ objects }, text) };
}
