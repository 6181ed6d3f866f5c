import type { ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import type { Config } from './load.js';
import { describeKnown } from './valueTypes.js';

/** Finds an object by `object` or `connection/object`, ignoring case. */
export function findObject({ objects }: Pick<Config, 'objects'>, name: string): ObjectSettings {
  const wanted = name.toLowerCase();
  const [found, ...others] = objects.filter((object) =>
    [object.id, object.name].some((candidate) => candidate.toLowerCase() === wanted),
  );
  if (found && others.length === 0) return found;
  if (found)
    throw new UsageError(`"${name}" is ambiguous. Write ${[found, ...others].map(({ id }) => id).join(' or ')}.`);
  const known = objects.map((object) => (name.includes('/') ? object.id : object.name));
  throw new UsageError(`No object is named "${name}".${known.length > 0 ? ` ${describeKnown(name, known)}` : ''}`);
}

/** Returns each object once, even if it is named several times. */
export const findObjects = (config: Pick<Config, 'objects'>, names: readonly string[]): ObjectSettings[] => [
  ...new Set(names.map((name) => findObject(config, name))),
];

/** For the commands that also take a group, as `NAME` or `group/NAME`. */
export const withGroups = ({ objects, groups }: Config): Pick<Config, 'objects'> => ({
  objects: [...objects, ...groups],
});
