import * as rx from 'rxjs';
import type { Message } from '../../src/core/events/message.js';
import { Router } from '../../src/core/events/router.js';
import type { Ledger } from '../../src/core/ledger/ledger.js';
import { listingCheck, pullOptions, type CheckCause } from '../../src/core/model/request.js';
import { goesOn } from '../../src/core/model/result.js';
import type { ObjectSettings } from '../../src/core/model/settings.js';
import { FairSemaphore } from '../../src/core/util/semaphore.js';
import { ledgerFolder } from '../../src/storage/ledgerFormat.js';
import { StoredLedger } from '../../src/storage/storedLedger.js';
import { pipeline } from '../../src/streams/pipeline.js';
import type { PipelineInputs } from '../../src/streams/pipelineDeps.js';
import { reconcile } from '../../src/streams/reconcile.js';
import { ticks } from '../../src/streams/ticks.js';
import { portsIn, type Sabotage } from './ports.js';
import type { Process } from './process.js';

const ignore = () => undefined;

/** Writes to the ledger beside the checks, as an alert sink does. That also brings in other processes' entries. */
function follow(ledger: Ledger, { world, scheduler }: Process): void {
  const moveCursor = () =>
    ledger.append(({ entries }) => ({
      atMs: world.now(),
      facts: [{ type: 'cursor', follower: 'simulated', entry: entries }],
    }));
  scheduler.schedule(() => void moveCursor().catch(ignore), world.random.between(0, 500));
}

/** The real pipeline, in one simulated process. */
function run(process: Process, inputs: PipelineInputs, owns: (object: ObjectSettings) => boolean, sabotage: Sabotage) {
  const { world, name, scheduler } = process;
  const ledgers = new Map<ObjectSettings, Ledger>();
  const log = (_: object, message: string) => world.note(`${name} logs: ${message}`);
  const logger = { debug: ignore, info: ignore, warn: log, error: log };
  const makePorts = portsIn(process, logger, sabotage);
  const portsOf = (object: ObjectSettings) => {
    const ports = makePorts.portsOf(object);
    ledgers.set(object, ports.ledger);
    return ports;
  };

  return pipeline(inputs, {
    router: new Router(world.objects),
    portsOf,
    groups: world.groups.map((object) => ({ object, ports: makePorts.groupPortsOf(object) })),
    now: world.now,
    schedulerOf: () => scheduler,
    semaphore: new FairSemaphore(8, 4),
    owns,
    isStopping: () => false,
    onUndecoded: ({ reason }) => world.violations.push(`an event was not decoded: ${reason}`),
    onRouted: ignore,
    logger,
  }).pipe(
    rx.tap((output) => {
      if (output.type !== 'check') return void world.printed.push({ by: name, action: output });
      world.note(`${name} checked ${output.object.name} (${output.request.cause}): ${output.ended.ending}`);
      if (world.random.chance(0.2)) follow(ledgers.get(output.object)!, process);
    }),
    rx.catchError((error) => {
      world.violations.push(`the pipeline of ${name} stopped: ${error.stack}`);
      return rx.EMPTY;
    }),
  );
}

/** `landfall run`. */
export function startReplica(process: Process, owns: (object: ObjectSettings) => boolean, sabotage: Sabotage) {
  const { world, scheduler } = process;
  const messages = new rx.Subject<Message>();
  const gained = new rx.Subject<void>();
  const checkAll = (cause: CheckCause) => world.objects.map((object) => listingCheck(object, cause));
  const requests = rx.merge(
    rx.from(checkAll('start')),
    gained.pipe(rx.mergeMap(() => checkAll('partition'))),
    reconcile(world.objects, scheduler).pipe(rx.filter(({ object }) => owns(object))),
  );
  const inputs = { messages, requests, ticks: ticks(world.objects[0].tickMs, scheduler), stop: rx.NEVER };
  run(process, inputs, owns, sabotage).subscribe();
  return { process, messages, gained };
}

export type Replica = ReturnType<typeof startReplica>;

/** `landfall pull OBJECT`. */
export async function startPass(process: Process, object: ObjectSettings, sabotage: Sabotage): Promise<void> {
  const ledger = new StoredLedger(process.world.state, ledgerFolder(object), 'reader');
  await ledger.catchUp();
  const options = pullOptions({}, ledger.state.isWatched === true);
  const stop = new rx.ReplaySubject<void>(1);
  const inputs = {
    messages: rx.NEVER,
    ticks: rx.NEVER,
    requests: rx.of(listingCheck(object, 'manual', options)),
    stop,
  };
  run(process, inputs, () => true, sabotage).subscribe({
    next: (output) => output.type === 'check' && !goesOn(output) && stop.next(),
    complete: () => (process.alive = false),
  });
}
