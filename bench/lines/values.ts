import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fact } from '../../src/core/ledger/facts.js';
import { Random } from '../alerts/random.js';
import { gauged, MAIN } from '../harness/commands.js';
import { ratioOf } from '../harness/figures.js';
import { pullIntoTable, writeLines } from '../harness/loads.js';
import { expectCount, type Line, type Trial } from '../harness/trial.js';
import { FAULTS } from '../values/faults.js';
import { DAY_MS, FEEDS, FIRST_DAY_MS, type Feed, type Row } from '../values/feeds.js';

/** A load records the profiles of its last 30 deliveries. */
const DAYS_PER_PULL = 30;
const FAULT_EVERY = 5;
/** In fewer rows, no value is grossly wrong. */
const MIN_FAULTY_ROWS = 20;

const csvOf = (rows: Row[]) =>
  [Object.keys(rows[0]!), ...rows.map(Object.values)]
    .map((cells) => `${cells.map((cell) => (cell.includes(',') ? `"${cell}"` : cell)).join()}\n`)
    .join('');
const columnsOf = ({ types }: Feed) =>
  Object.entries(types).map(([SourceColumn, SourceDataType]) => ({ SourceColumn, SourceDataType }));

/** What the ledger says of each file. */
function outcomesIn(cwd: string): Map<string, 'quarantined' | 'reported' | 'ok'> {
  const folder = join(cwd, '.landfall/ledger');
  const entries = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /\d{10}\.json$/.test(path),
  );
  const facts = entries.flatMap((path): Fact[] => JSON.parse(readFileSync(join(folder, path), 'utf8')).facts);
  return new Map(
    facts.flatMap((fact): [string, 'quarantined' | 'reported' | 'ok'][] => {
      if (fact.type === 'load') return fact.profiles?.map(({ name, odd }) => [name, odd ? 'reported' : 'ok']) ?? [];
      const stopped =
        fact.type === 'audit'
          ? fact.audit.verdicts.filter(({ verdict }) => verdict === 'quarantined' || verdict === 'failed')
          : [];
      return stopped.flatMap(({ names }) => names.map((name): [string, 'quarantined'] => [name, 'quarantined']));
    }),
  );
}

/** Delivers every feed twice, with types and as text. Nobody approves or rejects anything. */
async function play(trial: Trial, seed: number) {
  const feeds = Object.entries(FEEDS).flatMap(([name, feed]) => [
    { name: `text_${name}`, feed },
    { name: `typed_${name}`, feed, Columns: columnsOf(feed) },
  ]);
  const cwd = trial.project({
    Bronze: 'lake',
    Connections: [{ ConnectionName: 'c', ConnectionType: 'folder', SourceFolder: 'in' }],
    // The files behind a quarantined one would wait for a person.
    Defaults: { Connection: 'c', LoadTable: true, PullMode: 'incremental', BronzeLoadViolationAction: 'continue' },
    Objects: feeds.map(({ name, Columns }) => ({ SourceTable: name, SourceFilter: `^${name}_\\d`, Columns })),
  });
  mkdirSync(join(cwd, 'in'));
  const random = new Random(seed);
  const planted = new Map<string, string | undefined>();
  for (let day = 0; day < DAYS_PER_PULL * trial.scaled(4, 2); day++) {
    for (const { name, feed, Columns } of feeds) {
      const rows = feed.rowsOn(day, random);
      const isFaulty = day >= DAYS_PER_PULL / 2 && day % FAULT_EVERY === 0 && rows.length >= MIN_FAULTY_ROWS;
      const [kind, fault] = isFaulty
        ? random.pick(
            Object.entries(FAULTS).filter(
              ([, { needs, breaksType }]) => needs in feed.types && !(breaksType && Columns),
            ),
          )
        : [];
      const time = new Date(FIRST_DAY_MS + day * DAY_MS);
      const file = `${name}_${time.toISOString().slice(0, 10)}.csv`;
      writeFileSync(join(cwd, 'in', file), csvOf(fault?.spoil(rows) ?? rows));
      utimesSync(join(cwd, 'in', file), time, time);
      planted.set(file, kind);
    }
    // It exits with 1 if anything is quarantined. The count below shows whether it has done its work.
    if ((day + 1) % DAYS_PER_PULL === 0) await gauged([MAIN, 'pull'], { cwd }).catch(() => undefined);
  }
  const outcomes = outcomesIn(cwd);
  expectCount('deliveries with an outcome', outcomes.size, planted.size);
  return Array.from(planted, ([file, fault]) => ({ feed: file.slice(0, -15), fault, outcome: outcomes.get(file) }));
}

async function costOfProfile(trial: Trial, rows: number) {
  const feed = FEEDS.orders!;
  const pool = feed.rowsOn(0, new Random(1));
  const lineOf = (id: number) => csvOf([{ ...pool[id % pool.length], id: String(id) }]).split('\n')[1]!;
  const file = writeLines(
    join(trial.folder(), 'orders.csv'),
    `${Object.keys(feed.types).join()}\n`,
    lineOf,
    (count) => count >= rows,
  );
  const load = (Profile: boolean) => () =>
    pullIntoTable(trial, file, { Columns: columnsOf(feed), Checks: { Profile } });
  const { on, off } = await trial.paired({ on: load(true), off: load(false) });
  return { what: `pull of ${rows} rows, against one without Profile`, ...ratioOf('seconds', on, off), atMost: 1.15 };
}

export const values: Line = async (trial) => {
  const played = [...(await play(trial, 1)), ...(await play(trial, 2))];
  const [faulty, healthy] = [played.filter(({ fault }) => fault), played.filter(({ fault }) => !fault)];
  const share = (all: typeof played, outcome: string, per: number) => {
    const some = all.filter((each) => each.outcome === outcome);
    const kinds = [...new Set(some.map(({ fault, feed }) => (fault ? `${fault} in ${feed}` : feed)))];
    return {
      value: (per * some.length) / all.length,
      detail: [`${some.length} of ${all.length}`, ...kinds].join('; '),
    };
  };
  const missed = share(faulty, 'ok', 100);
  return [
    {
      what: 'planted faults quarantined or reported',
      value: 100 - missed.value,
      unit: '%',
      atLeast: 95,
      detail: `missed ${missed.detail}`,
    },
    { what: 'healthy deliveries quarantined', ...share(healthy, 'quarantined', 1000), unit: 'in 1,000', atMost: 2 },
    { what: 'healthy deliveries reported', ...share(healthy, 'reported', 100), unit: 'in 100', atMost: 1 },
    await costOfProfile(trial, 1000),
    await costOfProfile(trial, trial.scaled(1_000_000)),
  ];
};
