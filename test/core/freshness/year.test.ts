import { describe, expect, it } from 'vitest';
import { HABITS, habitSettings, habitYear } from '../../../bench/alerts/habits.js';
import { eventsOf, incidentsIn, judge } from '../../../bench/alerts/oracle.js';
import { DAY, settingsOf, START } from '../../../bench/alerts/suppliers.js';
import { makeYears } from '../../../bench/alerts/year.js';
import { replay } from '../../../src/replay/replay.js';
import { configWith } from '../../replay/replaying.js';

// A small part of the alerts benchmark, with another seed.
const DAYS = 150;
const years = makeYears(7, 24, DAYS).filter(({ writes }) => writes.length < 2000);

async function judged(withDeadlines: boolean, fromDay: number) {
  const objects = years.map(({ supplier }) => ({ ...settingsOf(supplier, withDeadlines), Container: 'inbox' }));
  const [from, until] = [new Date(START), new Date(START + DAYS * DAY)];
  const { actions } = await replay(configWith(objects), eventsOf(years), { from, until });
  const all = years.map((year) =>
    judge(
      year,
      actions.filter(({ object }) => object === year.supplier.name),
      fromDay,
    ),
  );
  return (key) => all.flatMap((each) => each[key]);
}

describe('months of suppliers with planted faults', () => {
  it('with ExpectedBy, have each reported at once with its cause, and nothing else', async () => {
    const found = await judged(true, 0);
    expect(found('faults').length).toBeGreaterThan(50);
    expect(['notPrompt', 'falseAlarms', 'pagedTwice', 'mixed'].flatMap(found)).toEqual([]);
  });

  it('with no settings, have most reported, and few false alarms', async () => {
    const found = await judged(false, 60);
    expect(found('neverCameUnreported').length).toBeLessThan(0.15 * found('neverCame').length);
    expect(found('falseAlarms').length).toBeLessThanOrEqual(years.length / 4);
    expect(found('oddUnreported').length).toBeLessThan(0.15 * found('odd').length);
    expect(['pagedTwice', 'mixed', 'falseAnomalies'].flatMap(found)).toEqual([]);
  });
});

async function reportsFor(habit, days = 365) {
  const year = habitYear('s', habit, 9, days);
  const object = { ...habitSettings(year.supplier), Container: 'inbox' };
  const until = new Date(START + days * DAY);
  return incidentsIn((await replay(configWith([object]), eventsOf([year]), { until })).actions as never);
}

describe('a supplier with a habit that is no fault', () => {
  it.each(Object.keys(HABITS).filter((name) => !/hourly|live/.test(name)))('is left alone if it %s', async (name) =>
    expect((await reportsFor(HABITS[name])).length).toBeLessThanOrEqual(HABITS[name].atMost),
  );

  it.each(Object.keys(HABITS).filter((name) => /hourly|live/.test(name)))('is left alone if it %s', async (name) =>
    expect((await reportsFor(HABITS[name], 90)).length).toBeLessThanOrEqual(HABITS[name].atMost / 2),
  );

  it('may close on Good Friday, although it works on the public holidays', async () =>
    expect(await reportsFor({ hoursOn: ({ weekday }, day) => (weekday <= 5 && day !== 92 ? [9] : []) }, 120)).toEqual(
      [],
    ));

  it('is reported within a day of a miss, once it has moved from daily to Fridays', async () => {
    const hoursOn = ({ weekday }, day) => (day < 120 || (weekday === 5 && day !== 211) ? [9] : []);
    const days = (await reportsFor({ hoursOn })).map(({ fromMs }) => Math.floor((fromMs - START) / DAY));
    expect(days.slice(2)).toEqual([212]);
  });
});
