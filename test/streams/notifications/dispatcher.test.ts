import * as rx from 'rxjs';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Fact } from '../../../src/core/ledger/facts.js';
import { notificationsIn, refusalsOf, withFirstCursors } from '../../../src/core/ledger/notificationLog.js';
import { SinkError, type Notice } from '../../../src/core/model/alerts.js';
import type { ObjectSettings } from '../../../src/core/model/settings.js';
import { LedgerBacklog } from '../../../src/effects/ledgerBacklog.js';
import { StoredLedger } from '../../../src/storage/storedLedger.js';
import { Dispatcher } from '../../../src/streams/notifications/dispatcher.js';
import { heartbeat } from '../../../src/streams/notifications/heartbeat.js';
import { ticks } from '../../../src/streams/ticks.js';
import { quietLogger } from '../../sinks/sending.js';
import { MemoryStore } from '../../standins/memoryStore.js';

const objectAt = (connection: string, name: string) =>
  ({ id: `${connection}/${name}`, connection, name, tickMs: 60_000 }) as ObjectSettings;
const [A, B] = [objectAt('c', 'a'), objectAt('c', 'b')];
const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

const fires = (severity = 'warning', more = {}) =>
  ({ type: 'report', kind: 'stale', state: 'firing', severity, sinceMs: 1, message: 'm', files: [], ...more }) as Fact;
const resolves = (severity = 'warning', more = {}) => fires(severity, { state: 'resolved', ...more });
const down = () => Promise.reject(new SinkError('down'));

let store: MemoryStore;
let writers = 0;
beforeEach(() => {
  vi.useFakeTimers({ now: Date.parse('2026-03-02T06:00:01Z') });
  store = new MemoryStore();
});
afterEach(() => void vi.useRealTimers());

/** One process with one sink, over the shared store. */
function replica({ grouped = false, owns = true, refreshMs = Infinity, ...settings } = {}) {
  const sink = {
    name: 's',
    minSeverity: 'info',
    covers: () => true,
    repeatMs: Infinity,
    timeoutMs: 10_000,
    ...settings,
  };
  const ledgers = new Map<ObjectSettings, StoredLedger>();
  const writer = `w${++writers}`;
  const ledgerOf = (object: ObjectSettings) =>
    ledgers.get(object) ?? ledgers.set(object, new StoredLedger(store, object.id, writer)).get(object)!;
  const backlog = new LedgerBacklog(
    sink as never,
    { ledgerOf, owns: () => owns, now: Date.now, replica: writer },
    refreshMs,
  );
  const [touched, closing] = [new rx.Subject<ObjectSettings>(), new rx.ReplaySubject<number>(1)];
  const messages: Notice[][] = [];
  const answer = vi.fn(async (_: readonly Notice[]): Promise<unknown> => _);
  const send = (notices: readonly Notice[]) => answer(notices).then(() => messages.push([...notices]));
  const inputs = { touched, closing, ticks: ticks(60_000, rx.asyncScheduler) };
  const flow = new Dispatcher({ ...sink, grouped, backlog, send }, inputs, quietLogger()).run().subscribe();
  onTestFinished(() => flow.unsubscribe());
  return {
    answer,
    messages,
    flow,
    ledgerOf,
    close: (seconds: number) => closing.next(Date.now() + seconds * 1000),
    told: () =>
      messages
        .flat()
        .map(({ object, state, severity, repeat }) =>
          [object, state === 'firing' ? severity : state, repeat].join(' ').trim(),
        ),
    async write(object: ObjectSettings, ...facts: Fact[]) {
      const entry = { atMs: Date.now(), facts };
      await ledgerOf(object).append((state) => withFirstCursors(entry, state, object, [sink as never]));
      backlog.raised(object);
      touched.next(object);
      await pass(0.01);
    },
    async check(object: ObjectSettings) {
      await ledgerOf(object).catchUp();
      touched.next(object);
      await pass(0.01);
    },
  };
}

async function restart(old: ReturnType<typeof replica>, settings = {}) {
  old.flow.unsubscribe();
  await pass(1);
  const next = replica(settings);
  for (const object of [A, B]) await next.check(object);
  return next;
}

it('sends each repeat once, although every replica is an owner', async () => {
  const replicas = [replica({ repeatMs: 600_000 }), replica({ repeatMs: 600_000 })];
  for (const each of replicas) each.answer.mockImplementation(() => new Promise((resolve) => setTimeout(resolve, 500)));
  await replicas[0].write(A, fires());
  await pass(1);
  await replicas[1].check(A);
  await pass(3600);
  const told = replicas.flatMap((each) => each.told()).sort();
  expect(told).toEqual(['a warning', ...[1, 2, 3, 4, 5].map((repeat) => `a warning ${repeat}`)]);
});

it('sends only the Kinds that a sink asks for', async () => {
  const one = replica({ kinds: ['overdue'] });
  await one.write(A, fires(), fires('critical', { kind: 'overdue' }));
  await one.write(A, resolves(), resolves('critical', { kind: 'overdue' }));
  expect(one.told()).toEqual(['a critical', 'a resolved']);
});

it('keeps a refusal on record until that kind is accepted, or for a week after it resolved', async () => {
  const one = replica();
  const refused = (days = 0) =>
    refusalsOf(one.ledgerOf(A).state, Date.now() + days * 86_400_000).map(({ kind }) => kind);
  one.answer.mockRejectedValueOnce(new SinkError('400', { permanent: true }));
  await one.write(A, fires());
  await one.write(A, fires('warning', { kind: 'held' }));
  expect(refused(30)).toEqual(['stale']);
  await one.write(A, resolves());
  expect([refused(6), refused(8)]).toEqual([['stale'], []]);
  await one.write(A, fires('warning', { sinceMs: 2 }));
  expect(refused()).toEqual([]);
});

describe('the cursor', () => {
  it('sends each report once, in order, also several of one entry, and nothing again after a restart', async () => {
    const first = replica();
    await first.write(A, fires());
    await first.write(A, fires('critical'));
    await first.write(A, resolves('critical'), fires('info', { sinceMs: 2 }));
    expect(first.told()).toEqual(['a warning', 'a critical', 'a resolved', 'a info']);
    expect(first.messages.map(([notice]) => notice.previousSeverity)).toEqual([
      undefined,
      'warning',
      undefined,
      undefined,
    ]);
    expect((await restart(first)).told()).toEqual([]);
  });

  it('keeps what a sink that was down from the start has missed, beyond the reach of the index', async () => {
    const first = replica();
    first.answer.mockImplementation(down);
    for (let sinceMs = 0; sinceMs < 40; sinceMs++) {
      await first.write(A, fires('warning', { sinceMs }));
      await first.write(A, resolves('warning', { sinceMs }));
    }
    expect((await restart(first)).told()).toEqual(Array(40).fill(['a warning', 'a resolved']).flat());
  });

  it('gives a new sink what is open, with its files, and not the history', async () => {
    const first = replica();
    const files = [{ name: 'a.csv', size: 1, etag: 'e', modifiedMs: 0 }];
    await first.write(A, fires('warning', { files }), fires('warning', { kind: 'held' }));
    await first.write(A, resolves('warning', { kind: 'held' }));
    await first.write(B, fires());
    await first.write(B, resolves());
    const second = await restart(first, { name: 'new' });
    expect(second.messages).toEqual([first.messages[0]]);
    await second.write(A, resolves());
    expect(second.told()).toEqual(['a warning', 'a resolved']);
  });

  it('sends a resolution exactly where it sent the firing, whatever the filters now say', async () => {
    const first = replica({ covers: (object) => object === A });
    for (const object of [A, B]) await first.write(object, fires());
    const second = await restart(first, { minSeverity: 'critical', covers: (object) => object === B });
    for (const object of [A, B]) await second.write(object, resolves());
    expect([first.told(), second.told()]).toEqual([['a warning'], ['a resolved']]);
  });

  it('sends a report from when it is severe enough, or the filter is widened', async () => {
    const first = replica({ minSeverity: 'critical' });
    for (const object of [A, B]) await first.write(object, fires());
    await first.write(A, fires('critical'));
    expect([first.told(), (await restart(first)).told()]).toEqual([['a critical'], ['b warning']]);
  });

  it('records who was told and when, a refusal too, and goes on past it', async () => {
    const one = replica();
    one.answer.mockRejectedValueOnce(new SinkError('400', { permanent: true }));
    await one.write(A, fires());
    await pass(600);
    await one.write(A, resolves());
    const toldMs = Date.now();
    await one.write(A, fires('info', { sinceMs: 2 }));
    expect(one.told()).toEqual(['a info']);
    const entries = await rx.lastValueFrom(rx.from(one.ledgerOf(A).entriesAfter(0)).pipe(rx.toArray()));
    expect(
      entries.flatMap(({ facts }) => facts.filter((fact) => fact.type === 'cursor')).flatMap(notificationsIn),
    ).toMatchObject([
      { sink: 's', kind: 'stale', sinceMs: 1, answer: 'refused' },
      { sink: 's', kind: 'stale', sinceMs: 2, answer: 'delivered', state: 'firing', severity: 'info', toldMs },
    ]);
  });

  it('sends no double while State refuses the cursor, and saves it later', async () => {
    const one = replica();
    one.answer.mockImplementationOnce(async () => vi.spyOn(store, 'create').mockRejectedValue(new Error('full')));
    await one.write(A, fires());
    await pass(300);
    vi.mocked(store.create).mockRestore();
    await pass(120);
    expect([one.told(), (await restart(one)).told()]).toEqual([['a warning'], []]);
  });

  it('reads nothing on ticks at which nothing is due', async () => {
    const one = replica({ repeatMs: 7_200_000 });
    await one.write(A, fires());
    const read = vi.spyOn(store, 'read');
    await one.check(B);
    read.mockClear();
    await pass(3600);
    expect(read).not.toHaveBeenCalled();
  });
});

describe('retries', () => {
  it('back off, give up an attempt that hangs, and honour Retry-After for all objects', async () => {
    const one = replica();
    const startMs = Date.now();
    const seconds: number[] = [];
    const answers = [
      down,
      down,
      () => new Promise(() => {}),
      () => Promise.reject(new SinkError('', { retryAfterMs: 90_000 })),
    ];
    one.answer.mockImplementation(async () => {
      seconds.push(Math.round((Date.now() - startMs) / 1000));
      return answers.shift()?.();
    });
    await one.write(A, fires());
    await pass(30);
    await one.write(B, fires());
    await pass(100);
    expect(seconds).toEqual([0, 1, 3, 17, 107, 107]);
    expect(one.told().sort()).toEqual(['a warning', 'b warning']);
  });

  it('let other objects pass a report that always fails', async () => {
    const one = replica();
    one.answer.mockImplementation(async ([{ object }]) => object === 'a' && down());
    for (const object of [A, B]) await one.write(object, fires());
    await pass(10);
    expect(one.told()).toEqual(['b warning']);
  });

  it('end on closing where the next would come too late', async () => {
    const one = replica();
    one.answer.mockRejectedValue(new SinkError('', { retryAfterMs: 5000 }));
    await one.write(A, fires());
    one.close(2);
    expect(one.flow.closed).toBe(true);
  });
});

describe('chat and mail', () => {
  it('get one message per connection for reports that are raised together', async () => {
    const one = replica({ grouped: true });
    for (let n = 0; n < 400; n++) await one.write(objectAt(n % 2 ? 'odd' : 'even', `t${n}`), fires());
    await pass(3);
    expect(one.messages.map((notices) => [notices[0].connection, notices.length])).toEqual([
      ['even', 200],
      ['odd', 200],
    ]);
  });

  it('get what is being buffered on closing', async () => {
    const one = replica({ grouped: true });
    await one.write(A, fires());
    one.close(2);
    await pass(0.01);
    expect([one.told(), one.flow.closed]).toEqual([['a warning'], true]);
  });
});

describe('repeats', () => {
  it('go on across a restart, pause for a snooze, and end with the report', async () => {
    const first = replica({ repeatMs: 3_600_000 });
    await first.write(A, fires());
    await pass(5400);
    const second = await restart(first, { repeatMs: 3_600_000 });
    await pass(2000);
    expect([first.told(), second.told()]).toEqual([['a warning', 'a warning 1'], ['a warning 2']]);
    const elsewhere = new StoredLedger(store, A.id, 'snoozer');
    await elsewhere.append(() => ({ atMs: Date.now(), facts: [{ type: 'snooze', untilMs: Date.now() + 36_000_000 }] }));
    await pass(36_060);
    await second.write(A, fires());
    await pass(600);
    await second.write(A, resolves());
    await pass(36_000);
    expect(second.told()).toEqual(['a warning 2', 'a warning', 'a resolved']);
  });

  it('keep a forgetful sink fresh without writing to the ledger, until another replica resolves the report', async () => {
    const one = replica({ grouped: true, refreshMs: 30_000 });
    await one.write(A, fires());
    await pass(3);
    const { entries } = one.ledgerOf(A).state;
    await pass(300);
    expect(one.told()).toEqual(Array(6).fill('a warning'));
    expect(one.ledgerOf(A).state.entries).toBe(entries);
    await replica({ owns: false }).write(A, resolves());
    await pass(300);
    expect(one.told()).toHaveLength(6);
  });
});

describe('replicas', () => {
  it('leave a report to its writer, and the owner takes over what that one left', async () => {
    const [owner, writer] = [replica(), replica({ owns: false })];
    writer.answer.mockImplementationOnce(down);
    await writer.write(A, fires());
    await owner.check(A);
    await pass(120);
    expect([owner.told(), writer.told()]).toEqual([[], ['a warning']]);
    writer.flow.unsubscribe();
    await writer.write(A, resolves());
    await owner.check(A);
    await pass(120);
    expect(owner.told()).toEqual(['a resolved']);
  });

  it('send each repeat once', async () => {
    const [owner, writer] = [replica({ repeatMs: 3_600_000 }), replica({ repeatMs: 3_600_000, owns: false })];
    await writer.write(A, fires());
    await owner.check(A);
    await pass(8000);
    expect([owner.told(), writer.told()]).toEqual([['a warning 1', 'a warning 2'], ['a warning']]);
  });

  it('resolve again when a slow firing may have overtaken the resolution', async () => {
    const [slow, quick] = [replica(), replica()];
    slow.answer.mockImplementationOnce(() => new Promise((resolve) => setTimeout(resolve, 5000)));
    await slow.write(A, fires());
    await quick.write(A, resolves());
    await pass(10);
    expect(slow.told()).toEqual(['a warning', 'a resolved']);
  });
});

it('the heartbeat is called on healthy ticks only, one call at a time', async () => {
  const [beats, logger] = [new rx.Subject<void>(), quietLogger()];
  let healthy = false;
  const call = vi.fn(() => new Promise(() => {}));
  const flow = heartbeat(beats, () => healthy, call, logger).subscribe();
  beats.next();
  expect(call).toHaveBeenCalledTimes(0);
  healthy = true;
  for (let second = 0; second < 25; second++) {
    beats.next();
    await pass(1);
  }
  flow.unsubscribe();
  expect(call).toHaveBeenCalledTimes(3);
  expect(logger.warn).toHaveBeenCalledOnce();
});
