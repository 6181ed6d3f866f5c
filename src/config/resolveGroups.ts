import { GROUP_CONNECTION, type GroupSettings, type ObjectSettings } from '../core/model/settings.js';
import { listSome } from '../core/util/text.js';
import { HOUR_MS } from '../core/util/time.js';
import type { Diagnostics } from './diagnostics.js';
import { passesGlobs, unmatched } from './globs.js';
import { INHERITED_KEYS, type DeclaredGroup } from './groupKeys.js';
import { ObjectDraft, type Project, type ResolvedObject } from './objectDraft.js';
import { commonSettings } from './resolveObject.js';
import { resolvePostSteps } from './resolveSteps.js';
import { describeKnown, quote } from './valueTypes.js';

/** A glob that matches nothing is an error: with a misspelt member, the job would start without its data. */
function membersOf({ name, globs, at }: DeclaredGroup, objects: readonly ObjectSettings[], diagnostics: Diagnostics) {
  for (const { text } of unmatched(globs, objects, ({ name, id }) => [name, id])) {
    const known = objects.map((object) => (text.includes('/') ? object.id : object.name));
    const hint = text.includes(',') ? 'For several, use a list, as in [a_*, b].' : describeKnown(text, known);
    diagnostics.error(at, 'Objects', `In the group ${name}, ${quote(text)} matches no object. ${hint}`);
  }
  const matched = objects.filter((object) => passesGlobs(globs, [object.name, object.id]));
  const members = matched.filter(({ active }) => active);
  const off = matched.filter(({ active }) => !active);
  if (members.length === 0)
    diagnostics.add('warning', at, 'Objects', `The group ${name} has no active member, so it is never ready.`);
  else if (off.length > 0) {
    const message = `The group ${name} does not wait for what is switched off: ${listSome(off, ({ id }) => id)}.`;
    diagnostics.add('advice', at, 'Objects', message);
  }
  return members;
}

export function resolveGroups(
  declared: readonly DeclaredGroup[],
  objects: readonly ObjectSettings[],
  project: Project,
  diagnostics: Diagnostics,
): ResolvedObject<GroupSettings>[] {
  const { defaults } = project.layers;
  const inherited = Object.fromEntries(INHERITED_KEYS.flatMap((key) => (defaults[key] ? [[key, defaults[key]]] : [])));
  const ids = new Set(
    objects.flatMap(({ id, renamedFrom }) => [id, renamedFrom?.id ?? id]).map((id) => id.toLowerCase()),
  );
  return declared.map((group) => {
    const { name, withinHours, at } = group;
    const draft = new ObjectDraft(inherited, undefined, group, diagnostics);

    const members = membersOf(group, objects, diagnostics);
    const settings: GroupSettings = {
      ...commonSettings(draft, GROUP_CONNECTION, name, project.tickMs),
      ...resolvePostSteps(draft, true, project),
      active: members.length > 0,
      members,
      withinMs: withinHours * HOUR_MS,
    };
    if (ids.size === ids.add(settings.id.toLowerCase()).size)
      diagnostics.error(at, 'Name', `Another group or an object is also ${settings.id}. Rename one.`);
    return { settings, draft };
  });
}
