import { describe, expect, it } from 'vitest';
import { MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';
import { blobEvent } from '../standins/events.js';
import { Cluster } from './cluster.js';
import { objectNamed } from './objects.js';
import { Random } from './random.js';
import { SimulatedEnvironment } from './world.js';

describe.each(['snapshot', 'incremental'] as const)('with PullMode %s and no listing to help', (mode) => {
  async function started() {
    const world = new SimulatedEnvironment(new Random(1), [objectNamed('orders', { mode, reconcileMs: Infinity })]);
    const cluster = new Cluster(world, 2);
    await world.pass(MINUTE_MS);
    async function tell(partition: number, api: string, sequencer: string) {
      cluster.send(
        blobEvent({ container: 'inbox', name: 'orders/a.csv', api, sequencer, time: world.now() }),
        partition,
      );
      await world.pass(40 * SECOND_MS);
    }
    const upload = (content: string) => world.source.upload('orders/a.csv', content, false);
    const pulled = () =>
      world.printed
        .flatMap(({ action }) => (action.type === 'pull' ? action.files : []))
        .map(({ etag }) => world.source.contents.get(etag));
    const reports = () =>
      world.printed.flatMap(({ action }) => (action.type === 'report' ? [`${action.kind} ${action.state}`] : []));
    return { world, tell, upload, pulled, reports };
  }

  it.each([0, 1])('CreateFile at replica %i and its commit at the other make one pull, and one report', async (one) => {
    const { world, tell, upload, pulled, reports } = await started();
    await upload('half');
    await tell(one, 'CreateFile', '1');
    await tell(1 - one, 'PutBlob', '0');
    expect(pulled()).toEqual([]);
    await upload('whole');
    await tell(1 - one, 'FlushWithClose', '2');
    expect(pulled()).toEqual(['whole']);
    await world.pass(125 * MINUTE_MS);
    expect([pulled(), reports()]).toEqual([['whole'], ['stale firing']]);
  });

  it('a CreateFile that comes after its commit holds nothing up', async () => {
    const { tell, upload, pulled } = await started();
    await upload('whole');
    await tell(1, 'FlushWithClose', '2');
    await tell(0, 'CreateFile', '1');
    await upload('newer');
    await tell(1, 'PutBlob', '3');
    expect(pulled()).toEqual(['whole', 'newer']);
  });

  it.each([0, 1])(
    'an upload that replica %i saw begin, and that never commits, is pulled once it settles',
    async (one) => {
      const { world, tell, upload, pulled } = await started();
      await upload('all there is');
      await tell(one, 'CreateFile', '1');
      await world.pass(12 * MINUTE_MS);
      expect(pulled()).toEqual(['all there is']);
    },
  );
});
