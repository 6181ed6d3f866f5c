import { cpSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { loadConfig } from '../../src/config/load.js';
import { decidingRun, deliveriesOfRun } from '../../src/core/delivery/delivery.js';
import { runsIn } from '../../src/core/delivery/history.js';
import { deliveryJson } from '../../src/insights/describeDelivery.js';
import { runPass } from '../../src/runtime/pass.js';
import { recordRuling } from '../../src/runtime/recordRuling.js';
import { Resources } from '../../src/runtime/resources.js';
import { FolderStore } from '../../src/storage/folderStore.js';
import { readHistory } from '../../src/storage/pastEntries.js';
import { FOLDER, objectFor, projectWith } from '../e2e/projects.js';
import { tempFolder } from '../support/project.js';
import { query } from './lake.js';
import { otherProgram } from './otherProgram.js';

const ignore = () => undefined;
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

type Files = Record<string, string | Uint8Array>;

/** An object with a table, and `landfall pull` in this process. Each pass starts afresh, as a command does. */
export function supplier(settings: object = {}) {
  const objectsWith = (more: object) => [
    objectFor('orders', { SourceFilter: '^[^_]', LoadTable: true, ...settings, ...more }),
  ];
  const project = projectWith(FOLDER, objectsWith({}));
  let modifiedMs = Date.now() - 3_600_000;

  async function pass(options: Parameters<typeof runPass>[2] = { flags: {} }) {
    return passWith(() => options);
  }
  async function passWith(optionsFor: (resources: Resources) => Parameters<typeof runPass>[2]) {
    const config = loadConfig(project.path('landfall.yaml'));
    const resources = new Resources(config, { logger });
    const [outcome] = await runPass(resources, config.objects, optionsFor(resources));
    const reports = Object.fromEntries(
      [...resources.ledgerOf(config.objects[0]).state.reports].map(([kind, { message }]) => [kind, message]),
    );
    const failedChecks = [...(reports.quarantined ?? '').matchAll(/\. (\w+): /g)].map(([, check]) => check);
    return { ...outcome, reports, failedChecks };
  }
  function put(files: Files) {
    for (const [name, content] of Object.entries(files)) {
      project.write(`in/${name}`, content);
      modifiedMs += 1000;
      utimesSync(project.path('in', name), modifiedMs / 1000, modifiedMs / 1000);
    }
  }
  return {
    project,
    pass,
    other: otherProgram(project.path('lake')),
    put,
    deliver: (files: Files | string) => (put(typeof files === 'string' ? { 'orders.csv': files } : files), pass()),
    rule: (ruling: 'approved' | 'rejected', ...runIds: string[]) =>
      passWith((resources) => ({
        prepare: (journal, keeper) => recordRuling(resources, journal, keeper, { ruling, runIds }),
      })),
    ruleOn: (ruling: 'approved' | 'rejected', request: object) =>
      passWith((resources) => ({
        prepare: (journal, keeper) => recordRuling(resources, journal, keeper, { ruling, runIds: [], ...request }),
      })),
    change(more: object) {
      const config = JSON.parse(readFileSync(project.path('landfall.yaml'), 'utf8'));
      project.write('landfall.yaml', JSON.stringify({ ...config, Objects: objectsWith(more) }));
    },
    rows: async (select: string, table = 'orders') =>
      (await query(new FolderStore(project.path('lake')), `Tables/${table}`, select)).flat(),
    table: () => project.list('lake/Tables'),
    remove: (...paths: string[]) =>
      paths.forEach((path) => rmSync(project.path(path), { recursive: true, force: true })),
    /** Returns a function that restores `State` to what it is now. */
    backUp() {
      const copy = tempFolder();
      cpSync(project.path('.landfall'), copy, { recursive: true });
      return () => {
        rmSync(project.path('.landfall'), { recursive: true });
        cpSync(copy, project.path('.landfall'), { recursive: true });
      };
    },
    async deliveries() {
      const config = loadConfig(project.path('landfall.yaml'));
      const ledger = new Resources(config, { logger }).ledgerOf(config.objects[0]);
      await ledger.catchUp();
      const log = (await readHistory(ledger)).deliveries;
      return [...log.byId.values()].map((each) => deliveryJson(config.objects[0], log, each));
    },
    async runs() {
      const config = loadConfig(project.path('landfall.yaml'));
      const ledger = new Resources(config, { logger }).ledgerOf(config.objects[0]);
      await ledger.catchUp();
      const history = await readHistory(ledger);
      return runsIn(history).map(({ run: { id, files } }) => {
        const runs = deliveriesOfRun(history.deliveries, id).flatMap((each) =>
          each.runs.filter((run) => run.id === id),
        );
        return { id, state: decidingRun({ runs } as never)!.state, files };
      });
    },
    rebuild: (more: { skipUnreadable?: boolean; force?: boolean } = {}) =>
      pass({ ...more, prepare: (journal, keeper) => keeper.rebuild(journal, { isAsked: true, ...more }) }),
    manifests: () =>
      project
        .list('lake/Files')
        .filter((path) => path.includes('_tracking'))
        .map((path) => JSON.parse(project.read('lake/Files', path))),
  };
}
