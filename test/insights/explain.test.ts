import { describe, expect, it } from 'vitest';
import { explanationLines } from '../../src/cli/explain.js';
import type { Config } from '../../src/config/load.js';
import { observationLine } from '../../src/core/events/logLines.js';
import type { Entry, Fact } from '../../src/core/ledger/facts.js';
import { cursorAfter, cursorFact } from '../../src/core/ledger/notificationLog.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { isoTime, MINUTE_MS } from '../../src/core/util/time.js';
import { explainSubject } from '../../src/insights/explain/explain.js';
import { findSubject } from '../../src/insights/explain/findSubject.js';
import { describeAddress } from '../../src/insights/explain/subject.js';
import type { TimelineEntry } from '../../src/insights/explain/timelineEntry.js';
import { LedgerTimeline } from '../../src/insights/ledgerTimeline.js';
import { recentLogFiles } from '../../src/storage/eventLog.js';
import { file, watch } from '../core/builders.js';
import { configWith } from '../replay/replaying.js';
import { stateAfter } from './storedState.js';
import { day, range, sent } from './suppliers.js';

const ORDERS = { SourceTable: 'orders.csv', SourceFolder: 'daily', BronzeMaxFileAgeHours: 26 };

async function explainerFor(config: Config, events: object[], nowMs = day(3)) {
  const stored = await stateAfter(config, events, nowMs);
  const timeline = (text: string, sinceMs?: number) =>
    explainSubject(config, stored, findSubject(config.objects, text), { sinceMs, nowMs, zone: 'UTC' });
  const text = async (subject: string) => explanationLines(await timeline(subject), 'UTC').join('\n');
  return { ...stored, timeline, text };
}

const typesOf = (timeline: TimelineEntry[]) =>
  timeline.flatMap(({ type, atMs }) => (atMs === undefined ? [] : type)).join(' ');

function linesOf(object: ObjectSettings, entries: Entry[]) {
  const timeline = new LedgerTimeline({ object }, 1, () => true);
  for (const entry of entries) timeline.add(entry);
  return timeline.lines;
}

describe('an explanation', () => {
  it('goes from the event to the manifest, with the reasons for each decision', async () => {
    const upload = (days: number, size: number, md5: string) =>
      sent(day(days, '06:00'), 'daily/orders.csv', { size, md5 });
    const events = [upload(0, 1200, 'AAAA'), upload(1, 1200, 'AAAA'), upload(2, 1200, 'BBBB'), upload(3, 1201, 'CCCC')];
    const explainer = await explainerFor(
      configWith([{ ...ORDERS, BronzeSkipIfSourceUnchanged: true }]),
      events,
      day(4),
    );
    const pull = 'event window decision pull manifest';
    expect(typesOf(await explainer.timeline('in/daily/orders.csv'))).toBe(`${pull} event window skip ${pull} ${pull}`);
    const text = await explainer.text('orders');
    expect(text).toContain('06:00:00  event     in/daily/orders.csv was written (1,200 B, PutBlob).');
    expect(text).toContain('It was 5 s old; the age limit is 26 h.');
    expect(text).toContain('the same size and MD5 (AAAA) as the last pull');
    expect(text).toContain('the same size as the last pull, but MD5 BBBB instead of AAAA');
    expect(text).toContain('(1,201 B, modified 2026-03-05 06:00 UTC): the last pull had 1,200 B');
    expect(text).toMatch(/orders.csv at Files\/c\/orders\/20260305\/0600_\w{8}_orders.csv/);
    expect(text).toMatch(/manifest {2}Written to Files\/c\/orders\/_tracking\/landfall\/20260305T/);
  });

  it.each([
    ['daily/Orders.csv', 'Orders.csv has the wrong letter case for the filter ^orders.csv$'],
    ['daily/orders.xlsx', 'orders.xlsx has the wrong extension'],
    [
      'daily/new/orders.csv',
      'the file is in the sub-folder new, and without Subfolders only in/daily itself is watched',
    ],
    ['Daily/orders.csv', 'the folder has the wrong letter case for in/daily'],
    ['orders.csv', 'it looks in in/daily, and the file is elsewhere'],
    ['daily/orders.csv ', 'has a space at its start or end'],
    ['daily/invoice.csv', 'invoice.csv does not match the filter ^orders.csv$'],
  ])('says why %s did not match', async (name, why) => {
    const explainer = await explainerFor(configWith([ORDERS]), [sent(day(1), name)]);
    expect(await explainer.text(`in/${name}`)).toContain(why);
    expect(await explainer.text(`in/${name}`)).toContain('No object matched it');
    expect(await explainer.text('orders')).toContain(why);
  });

  it('shows for a near miss the report that names it, but not the real file', async () => {
    const events = [sent(day(0), 'daily/orders.csv'), sent(day(1), 'daily/new/orders.csv')];
    const explainer = await explainerFor(configWith([ORDERS]), events);
    expect(typesOf(await explainer.timeline('in/daily/new/orders.csv'))).toBe('event report');
    expect(typesOf(await explainer.timeline('in/orders.csv'))).toBe('');
  });

  it('answers for a file that has no events', async () => {
    const objects = [ORDERS, { ...ORDERS, SourceTable: 'off.csv', IsActive: false }];
    const explainer = await explainerFor(configWith(objects), [sent(day(1), 'other/Orders.csv')]);
    const text = await explainer.text('in/daily/orders.csv');
    expect(text).toContain('c/orders matches this file.');
    expect(text).toContain('To check now: landfall pull c/orders --dry-run');
    expect(text).toContain('no events for it in this period. It does have events for in/other/Orders.csv.');
    expect(await explainer.text('in/daily/off.csv')).toContain(
      'matches this file, but IsActive or BronzeLoadSkip switches it off',
    );
    expect(await explainer.text('off')).not.toContain('To check now');
    expect(await explainer.text('out/x.csv')).toContain('No object watches the container out. Watched: in.');
    expect(await explainer.text('in/weekly/x.csv')).toContain('No object watches in/weekly. Watched: in/daily.');
  });

  it('follows an upload through its temporary name', async () => {
    const renamed = { type: 'BlobRenamed', sourceName: 'daily/orders.csv.part' };
    const events = [sent(day(1), 'daily/orders.csv.part'), sent(day(1, '00:02'), 'daily/orders.csv', renamed)];
    const explainer = await explainerFor(configWith([ORDERS]), events, day(2));
    expect(typesOf(await explainer.timeline('in/daily/orders.csv'))).toBe(
      'event check event window decision pull manifest',
    );
    expect(await explainer.text('orders')).toContain('c/orders waits for it to become orders.csv');
  });

  it('describes no window for an object that only a command has pulled', async () => {
    const config = configWith([ORDERS]);
    const { state, ledgerOf } = await stateAfter(configWith([{ SourceTable: 'other.csv' }]), [
      sent(day(1), 'daily/orders.csv'),
    ]);
    const skip: Fact = { type: 'skip', basis: 'md5', mode: 'snapshot', files: [file('orders.csv')] };
    await ledgerOf(config.objects[0]).append(() => ({ atMs: day(2), cause: 'manual', facts: [skip] }));
    const timeline = await explainSubject(
      config,
      { state, ledgerOf },
      { object: config.objects[0] },
      { nowMs: day(3), zone: 'UTC' },
    );
    expect(typesOf(timeline)).toBe('event skip');
  });

  it('names the part that causes a hold, when another part is explained', async () => {
    const events = [sent(day(0), 'daily/p1'), sent(day(0), 'daily/p2'), sent(day(2), 'daily/p1')];
    const text = await (
      await explainerFor(configWith([{ ...ORDERS, SourceFilter: '^p' }]), events)
    ).text('in/daily/p1');
    expect(text).toContain('a file was stale on arrival (p2), and the age limit is 26 h');
    expect(text).toMatch(/p2 \(.*\) was 2 d old\n.*p1 \(.*\) is held with the rest/);
    expect(text).toContain('is held as stale. To release it: landfall approve c/orders');
  });

  it('says what a file that a check has seen is waiting for', async () => {
    const config = configWith([{ ...ORDERS, SourceFilter: '^p', ExpectedFiles: 3 }]);
    const explainer = await explainerFor(config, [sent(day(2), 'daily/p1')]);
    const seenMs = day(2) + 5000;
    const files = [{ name: 'p1', size: 5, etag: 'e', modifiedMs: day(2) }];
    const seen = { object: 'c/orders', container: 'in', folder: 'daily', cause: 'window', askedMs: day(2), seenMs };
    await explainer.log(seenMs, observationLine({ ...seen, files, gone: [] }, isoTime(seenMs)));
    const text = await explainer.text('in/daily/p1');
    expect(text).toContain('00:00:05  window    The window of 1 event closed after 5 s of quiet.');
    expect(text).toContain('is waiting for its set to be complete, which needs 3 new files.');
  });

  it('says which sinks were notified, and which are pending', async () => {
    const sink = (Name: string, more = {}) => ({ Name, Type: 'webhook', Url: 'http://127.0.0.1:9/', ...more });
    const config = configWith([ORDERS], {
      Alerts: [sink('ops'), sink('chat'), sink('pager', { MinSeverity: 'critical' })],
    });
    const explainer = await explainerFor(config, [sent(day(0), 'daily/orders.csv')]);
    const [object, ops] = [config.objects[0]!, config.sinks[0]!];
    const ledger = explainer.ledgerOf(object);
    await ledger.catchUp();
    const entry = ledger.state.entries;
    const { facts, atMs } = await ledger.entry(entry);
    const fact = facts.find((each) => each.type === 'report')!;
    const cursor = cursorAfter({}, entry, [{ fact, entry, atMs }], 'delivered', atMs + 2000);
    await explainer.append(object, { atMs: atMs + 2000, facts: [cursorFact(ops, cursor)] });
    for (const text of [await explainer.text('orders'), await explainer.text('in/daily/orders.csv')]) {
      expect(text).toContain('02:01:02  told      ops was notified that the stale report is firing (warning).');
      expect(text.match(/\w+ has not been notified yet.*/g)).toEqual([
        'chat has not been notified yet of: stale firing.',
      ]);
    }
  });

  it('includes the load, the hand-off and the archive', async () => {
    const config = configWith([ORDERS]);
    const explainer = await explainerFor(config, [sent(day(2), 'daily/orders.csv', { etag: 'e' })]);
    const object = config.objects[0]!;
    const runId = /landfall\/(\w+)\.json/.exec(await explainer.text('orders'))![1]!;
    await explainer.append(object, {
      atMs: day(2, '00:01'),
      facts: [
        { type: 'owed', owed: [{ entry: 1, runId, steps: ['load', 'notebook', 'script'] }] },
        { type: 'load', runId, table: 'orders', mode: 'append', rows: 12, version: 3 },
        { type: 'step_done', step: 'load', runId },
        { type: 'step_done', step: 'notebook', runId },
        { type: 'archived', mode: 'snapshot', files: [{ name: 'orders.csv', etag: 'e', to: 'archive/orders.csv' }] },
      ],
    });
    const text = await explainer.text('in/daily/orders.csv');
    expect(text).toContain('Loaded 12 rows to Tables/orders (append, version 3).');
    expect(text).toContain('Done: the hand-off to the notebook');
    expect(text).toContain('orders.csv to archive/orders.csv');
    expect(text.match(/Pending.*/g)).toEqual(['Pending for 1 run: the hand-off to the script.']);
    expect(text).toContain('was pulled, and is no longer in the source.');
  });

  it.each([
    ['skipped', ['p1', 'p1'], 'p1 (5 B, modified 2026-03-03 00:00 UTC) was skipped as unchanged'],
    ['pulled before another', ['p1', 'p2'], 'p1 (5 B, modified 2026-03-02 00:00 UTC) was pulled'],
  ])('does not show a file as waiting if it was %s and archived', async (_, names, expected) => {
    const settings = {
      SourceFilter: '^p',
      MoveFilesToArchive: true,
      BronzeSkipIfSourceUnchanged: true,
      UnchangedCheck: 'metadata',
    };
    const events = names.map((name, n) => sent(day(n), `daily/${name}`, { size: 5, etag: `e${n}` }));
    const config = configWith([{ ...ORDERS, ...settings }]);
    const explainer = await explainerFor(config, events, day(2));
    for (const [n, name] of names.entries()) {
      const seenMs = day(n) + 5000;
      const files = [{ name, size: 5, etag: `e${n}`, modifiedMs: day(n) }];
      const seen = { object: 'c/orders', container: 'in', folder: 'daily', cause: 'window', askedMs: day(n), seenMs };
      await explainer.log(seenMs, observationLine({ ...seen, files, gone: [] }, isoTime(seenMs)));
    }
    expect(await explainer.text('in/daily/p1')).toContain(`${expected}.`);
    const files = names.map((name, n) => ({ name, etag: `e${n}`, to: `archive/${n}` }));
    await explainer.append(config.objects[0]!, {
      atMs: day(2),
      facts: [{ type: 'archived', mode: 'snapshot', files }],
    });
    expect(await explainer.text('in/daily/p1')).toContain(`${expected}, and is no longer in the source.`);
    expect(await explainer.text('orders')).not.toContain('not yet pulled');
  });

  it('shows script runs, each before the pull of its files', () => {
    const files = [{ ...file('a.json', '06:00'), destination: 'Files/a.json' }];
    const run = (id: string, more: object) => ({ id, startedMs: 0, mode: 'snapshot', manifest: 'm', files, ...more });
    const first = run('r1', { reason: 'first_run', script: { rowCount: 2, offset: { type: 'number', value: 7 } } });
    const backfill = run('r2', { reason: 'backfill', script: { rowCount: 1, backfill: '2026-03-01' } });
    const facts = [
      ...[first, backfill].flatMap((each) => ['plan', 'commit'].map((type) => ({ type, run: each, strays: [] }))),
      { type: 'script_ran', script: { rowCount: 0 } },
    ] as Fact[];
    const timeline = linesOf(watch().object, [{ atMs: 0, cause: 'manual', facts }]);
    expect(typesOf(timeline)).toBe('script decision pull script decision pull script');
    expect(timeline.filter(({ type }) => type === 'script').map(({ message }) => message)).toEqual([
      'The script ran and returned 2 rows and the offset 7.',
      'The script ran as a backfill of 2026-03-01 and returned 1 row.',
      'The script ran and returned 0 rows. It wrote no files.',
    ]);
    expect(JSON.stringify(timeline)).not.toMatch(/the last pull|last pulled|age limit/);
  });

  it('shows pre steps and notebook jobs, and for a file only the job that it was handed to', async () => {
    const config = configWith([ORDERS]);
    const explainer = await explainerFor(config, [sent(day(2), 'daily/orders.csv')]);
    const runId = /landfall\/(\w+)\.json/.exec(await explainer.text('orders'))![1]!;
    await explainer.append(config.objects[0]!, {
      atMs: day(2, '00:01'),
      facts: [
        { type: 'job', task: 'start', job: { location: 'jobs/1', startedMs: 0 } },
        { type: 'job', task: 'start' },
        { type: 'pre_step_ran' },
        { type: 'job', task: 'handoff', job: { runId, location: 'jobs/2', startedMs: 0 } },
        { type: 'job', task: 'handoff' },
        { type: 'owed', owed: [{ entry: 1, runId, steps: ['load'] }] },
      ],
    });
    const lines = async (subject: string) => (await explainer.text(subject)).match(/(?<=00:01:00 {2}).*/g);
    expect(await lines('orders')).toEqual([
      'script    The Fabric job of the pre step started: jobs/1',
      'script    The Fabric job of the pre step ended.',
      'script    The pre step ran.',
      'handoff   The Fabric job of the hand-off started: jobs/2',
      'handoff   The Fabric job of the hand-off ended.',
      'load      The table load was requested for 1 earlier run.',
    ]);
    expect(await lines('in/daily/orders.csv')).toEqual(['handoff   The Fabric job of the hand-off started: jobs/2']);
  });

  it('says why a file that is past the limit by now was not held', async () => {
    const watched = watch();
    watched.check('01:00', []);
    watched.check('11:00', [file('a.csv', '06:00')]);

    expect(linesOf(watched.object, watched.entries).find(({ type }) => type === 'decision')?.message).toContain(
      'It was 5 h old; the age limit is 2 h. The limit applies to the age on arrival, which was 0 s.',
    );
  });

  it('escapes control characters', async () => {
    const config = configWith([{ ...ORDERS, SourceFilter: 'csv' }]);
    const text = await (await explainerFor(config, [sent(day(2), 'daily/\x1b[2J\r\u202e.csv')])).text('orders');
    expect(text).toContain(String.raw`\u001b[2J\u000d\u202e.csv`);
    expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });

  it('covers a week, or back to the last delivery, unless it is given a start', async () => {
    const events = range(30).map((n) => sent(day(n, '06:00'), 'daily/orders.csv'));
    const pulls = (timeline: TimelineEntry[]) => timeline.filter(({ type }) => type === 'pull').length;
    const busy = await explainerFor(configWith([ORDERS]), events, day(30));
    expect(pulls(await busy.timeline('orders'))).toBe(7);
    expect(pulls(await busy.timeline('orders', day(10)))).toBe(20);
    expect(pulls(await (await explainerFor(configWith([ORDERS]), events, day(90))).timeline('orders'))).toBe(1);
  });

  it('reads the newest part of an event log that is too long', async () => {
    const { state } = await stateAfter(
      configWith([]),
      range(9).map((n) => sent(day(0, '23:55') + n * MINUTE_MS)),
    );
    const { paths, fromMs } = await recentLogFiles(state, 0, { files: 6, bytes: Infinity });
    expect([paths.length, paths[0], fromMs]).toEqual([6, expect.stringContaining('20260302/2358'), day(0, '23:57:01')]);
  });
});

describe('finding the subject', () => {
  function resolveSubject(text: string, asFile?: boolean) {
    const { objects } = configWith([
      ORDERS,
      { SourceTable: 'raw', Container: 'c' },
      { SourceTable: 'local.csv', ConnectionType: 'folder', SourceFolder: '/srv/drop' },
    ]);
    const subject = findSubject(objects, text, asFile);
    if ('file' in subject) return `file ${describeAddress(subject.file)}`;
    return `object ${subject.object.id}${subject.alsoFile ? ', or a file' : ''}`;
  }

  it.each([
    ['ORDERS', 'object c/orders'],
    ['c/orders', 'object c/orders'],
    ['c/raw', 'object c/raw, or a file'],
    ['IN/daily/orders.csv', 'file in/daily/orders.csv'],
    ['/in/daily/orders.csv', 'file in/daily/orders.csv'],
    ['orders.csv', 'file in/daily/orders.csv'],
    ['https://acme.blob.core.windows.net/in/daily/new%20orders.csv?sig=SECRET', 'file in/daily/new orders.csv'],
    ['abfss://in@acme.dfs.core.windows.net/daily/orders.csv', 'file in/daily/orders.csv'],
    ['http://127.0.0.1:10000/devstoreaccount1/in/daily/orders.csv', 'file in/daily/orders.csv'],
    ['/srv/drop/sub/local.csv', 'file /srv/drop/sub/local.csv'],
    ['file:///srv/drop/local.csv', 'file /srv/drop/local.csv'],
    ['local.csv', 'file /srv/drop/local.csv'],
    ['Orders.CSV', 'file in/daily/Orders.CSV'],
    ['local.xlsx', 'file /srv/drop/local.xlsx'],
  ])('resolves %s to the %s', (text, expected) => expect(resolveSubject(text)).toBe(expected));

  it('prefers a file on request, and rejects what is neither a file nor an object', () => {
    expect(resolveSubject('c/raw', true)).toBe('file c/raw');
    expect(() => resolveSubject('ordres')).toThrow('No object is named "ordres". The nearest is orders.');
    expect(() => resolveSubject('C')).toThrow(
      '"C" is a connection. Name one of its objects: c/orders, c/raw, c/local.',
    );
    expect(() => resolveSubject('in/daily/')).toThrow('is a folder');
    expect(() => resolveSubject('in/daily')).toThrow('is a folder');
    expect(() => resolveSubject('invoice.csv')).toThrow("or matches a file of that name. Give the file's full path");
    expect(() => resolveSubject('https://acme.blob.core.windows.net/in?sig=SECRET')).toThrow(
      /^The address must name[^?]*$/,
    );
  });
});
