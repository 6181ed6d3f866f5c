import picomatch from 'picomatch';
import type { ObjectOrGroup, ObjectSettings } from '../core/model/settings.js';
import { UsageError } from '../core/util/errors.js';
import type { Config } from './load.js';
import { describeKnown } from './valueTypes.js';

const hasName = (object: ObjectOrGroup, name: string) =>
  [object.id, object.name].some((own) => own.toLowerCase() === name.toLowerCase());

/** Finds an object by `object` or `connection/object`, ignoring case. */
export function findObject<Each extends ObjectOrGroup = ObjectSettings>(
  { objects }: { objects: readonly Each[] },
  name: string,
): Each {
  const [found, ...others] = objects.filter((object) => hasName(object, name));
  if (found && others.length === 0) return found;
  if (found)
    throw new UsageError(`"${name}" is ambiguous. Write ${[found, ...others].map(({ id }) => id).join(' or ')}.`);
  const known = objects.map((object) => (name.includes('/') ? object.id : object.name));
  throw new UsageError(`No object is named "${name}".${known.length > 0 ? ` ${describeKnown(name, known)}` : ''}`);
}

/** An object's own name comes first. Otherwise the name is a connection's, or a glob. */
function objectsNamed<Each extends ObjectOrGroup>(config: { objects: readonly Each[] }, name: string): Each[] {
  const isOwn = config.objects.some((object) => hasName(object, name));
  const matches = isOwn || name === '' ? () => false : picomatch(name, { nocase: true, dot: true });
  const found = config.objects.filter((object) =>
    [object.id, object.name, object.connection].some((is) => matches(is)),
  );
  return found.length > 0 ? found : [findObject(config, name)];
}

/** Returns each object once, even if it is named several times. */
export const findObjects = <Each extends ObjectOrGroup>(
  config: { objects: readonly Each[] },
  names: readonly string[],
): Each[] => [...new Set(names.flatMap((name) => objectsNamed(config, name)))];

/** For the commands that also take a group, as `NAME` or `group/NAME`. */
export const withGroups = ({ objects, groups }: Config): { objects: ObjectOrGroup[] } => ({
  objects: [...objects, ...groups],
});
