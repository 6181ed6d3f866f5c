import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { FabricItem, ObjectSettings } from '../core/model/settings.js';
import { SECOND_MS } from '../core/util/time.js';
import type { ObjectDraft, Project } from './objectDraft.js';
import { withoutLakehouseSuffix } from './places.js';
import { runScheduleOf } from './schedules.js';
import { OFF } from './stepKeys.js';
import { quote } from './valueTypes.js';

const ITEM_TYPES = {
  PreBronzeNotebook: 'notebook',
  PostBronzeNotebook: 'notebook',
  PostBronzePipeline: 'pipeline',
  RefreshSqlEndpoint: 'lakehouse',
} as const;

const SCRIPT_FOLDER = 'ingestion_scripts';

/** Resolves symbolic links in the part of the path that exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/**
 * Problems with the script file itself are reported by `validate` and at run time, so they do not stop other objects.
 */
function scriptOf(draft: ObjectDraft, key: 'ScriptName' | 'PostBronzeScript' | 'ConvertScript', project: Project) {
  const { [key]: name, ScriptFolder, Python: python, InputParams: params = {}, ScriptTimeout } = draft.values;
  if (name === undefined || (key !== 'ScriptName' && name === OFF)) return undefined;
  const folder = ScriptFolder ?? join(project.folder, SCRIPT_FOLDER);
  const path = resolve(folder, name);
  if (!realPath(path).startsWith(join(realPath(folder), sep))) {
    const how = path.startsWith(folder + sep) ? 'is a link that leads' : 'is';
    draft.error(key, `The script ${quote(name)} ${how} outside ${folder}. Put it in that folder.`);
  }
  return { name, path, folder, python, params, timeoutMs: Math.round(ScriptTimeout * SECOND_MS) };
}

function itemOf(draft: ObjectDraft, key: keyof typeof ITEM_TYPES, { bronze }: Project): FabricItem | undefined {
  const { [key]: declared, NotebookTimeout, FabricApiUrl: apiUrl } = draft.values;
  if (declared === undefined || declared === OFF) return undefined;
  const oneLake = bronze?.kind === 'blob' && bronze.oneLake ? bronze : undefined;
  const {
    name = withoutLakehouseSuffix(oneLake?.prefix ?? ''),
    workspace = oneLake?.container ?? '',
    parameters,
  } = declared;
  // If Bronze is not set, either that error is reported elsewhere or nothing will run.
  if (workspace === '' && bronze && draft.isSwitchedOn) {
    const hint = name === '' ? 'Write { Lakehouse: NAME, Workspace: NAME }.' : "Give the workspace's name or id.";
    draft.error(key, `Workspace is missing, and Bronze is not in OneLake. ${hint}`);
  }
  return {
    type: ITEM_TYPES[key],
    name,
    workspace,
    parameters,
    timeoutMs: Math.round(NotebookTimeout * SECOND_MS),
    apiUrl,
  };
}

function warnAboutLikelyMistakes(
  draft: ObjectDraft,
  isScript: boolean,
  { preNotebook, postScript, convertScript }: Partial<ObjectSettings>,
): void {
  if (!draft.values.LoadTable && draft.values.RefreshSqlEndpoint !== OFF)
    draft.warnIfSet('RefreshSqlEndpoint', 'without LoadTable: true');
  if (!draft.values.LoadTable)
    for (const key of ['ConvertScript', 'DecryptionKeySecret'] as const)
      draft.warnIfSet(key, 'without LoadTable: true');
  if (!isScript) {
    draft.warnIfSet('ScriptName', 'without ConnectionType: script');
    if (!postScript && !convertScript) draft.warnIfSet('InputParams', 'without a script');
    if (!preNotebook)
      draft.warnIfSet('Schedule', 'without a script or a PreBronzeNotebook. For deadlines, use ExpectedBy');
  }
  if ((isScript || preNotebook) && !draft.layer.Schedule) {
    const key = isScript ? 'ScriptName' : 'PreBronzeNotebook';
    draft.report('advice', key, 'With no Schedule, only landfall pull starts it, and landfall run never does.');
  }
}

/** The steps that follow a pull, or a group's `group_ready`. */
export const resolvePostSteps = (draft: ObjectDraft, hasTable: boolean, project: Project) => ({
  sqlEndpoint: hasTable ? itemOf(draft, 'RefreshSqlEndpoint', project) : undefined,
  postNotebook: itemOf(draft, 'PostBronzeNotebook', project),
  postPipeline: itemOf(draft, 'PostBronzePipeline', project),
  postScript: scriptOf(draft, 'PostBronzeScript', project),
});

export function resolveSteps(draft: ObjectDraft, object: ObjectSettings, project: Project): Partial<ObjectSettings> {
  const isScript = object.type === 'script';
  if (isScript && object.active) draft.require('ScriptName', `Name a Python or JavaScript file in ${SCRIPT_FOLDER}/.`);
  const steps = {
    script: isScript ? scriptOf(draft, 'ScriptName', project) : undefined,
    convertScript: draft.values.LoadTable ? scriptOf(draft, 'ConvertScript', project) : undefined,
    preNotebook: itemOf(draft, 'PreBronzeNotebook', project),
    ...resolvePostSteps(draft, draft.values.LoadTable, project),
  };
  if (object.active) warnAboutLikelyMistakes(draft, isScript, steps);
  return { ...steps, runSchedule: (steps.script ?? steps.preNotebook) && runScheduleOf(draft.values) };
}
