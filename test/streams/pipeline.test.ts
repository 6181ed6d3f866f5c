import * as rx from 'rxjs';
import { expect, it, vi } from 'vitest';
import { Router } from '../../src/core/events/router.js';
import { listingCheck } from '../../src/core/model/request.js';
import { MAX_FILES_PER_RUN } from '../../src/core/policy/runs.js';
import { FairSemaphore } from '../../src/core/util/semaphore.js';
import { DryRunPuller } from '../../src/effects/dryRunPuller.js';
import { MemoryLedger } from '../../src/storage/memoryLedger.js';
import { pipeline } from '../../src/streams/pipeline.js';
import { at, file, objectWith } from '../core/builders.js';

it('emits each run of a long pull before the next one commits, and the result of the check last', async () => {
  const object = objectWith({ mode: 'incremental' });
  const files = Array.from({ length: 2 * MAX_FILES_PER_RUN + 1 }, (_, index) => file(`${index}.csv`));
  const happened: string[] = [];
  class Puller extends DryRunPuller {
    override async pull(journal, pull) {
      await super.pull(journal, pull);
      happened.push(`commit ${pull.files.length}`);
    }
  }
  const ports = {
    ledger: new MemoryLedger(),
    source: { list: async () => files },
    puller: new Puller(() => '00000000'),
  };
  const outputs = pipeline(
    { messages: rx.NEVER, ticks: rx.NEVER, requests: rx.of(listingCheck(object, 'start')), stop: rx.NEVER },
    {
      router: new Router([object]),
      portsOf: () => ports,
      now: () => at('06:30'),
      schedulerOf: () => rx.asyncScheduler,
      semaphore: new FairSemaphore(1, 1),
      owns: () => true,
      isStopping: () => false,
      logger: { warn: vi.fn() },
    } as never,
  );
  await outputs
    .pipe(rx.takeWhile(({ type }) => type !== 'check', true))
    .forEach((output) => happened.push(output.type === 'pull' ? `emit ${output.files.length}` : output.type));
  expect(happened).toEqual(['commit 1000', 'emit 1000', 'commit 1000', 'emit 1000', 'commit 1', 'emit 1', 'check']);
});
