import type { ObjectSettings } from '../../src/core/model/settings.js';
import { MINUTE_MS, SECOND_MS } from '../../src/core/util/time.js';
import { blobEvent, type BlobEventOptions } from '../standins/events.js';
import type { Cluster } from './cluster.js';
import { MARKER, NAMES, NAMES_IN_TREE } from './objects.js';
import type { SimulatedEnvironment } from './world.js';

/** Delivers one object's files, in all the ways that suppliers do. */
export class Supplier {
  private events = 0;
  private contents = 0;

  constructor(
    private readonly world: SimulatedEnvironment,
    private readonly cluster: Cluster,
    readonly object: ObjectSettings,
  ) {}

  async put(name: string, content: string, api = 'PutBlob', partition?: number, hasTrueMd5 = false): Promise<void> {
    const { source, random } = this.world;
    const { etag, size } = await source.upload(
      this.pathOf(name),
      content,
      hasTrueMd5 || random.chance(0.7),
      !hasTrueMd5 && random.chance(0.04) ? `not ${content} ${this.events}` : content,
    );
    this.world.note(`supplier: ${api} ${this.pathOf(name)} ${etag} "${content}"`);
    this.announce(name, { api, etag, size }, partition);
  }

  /** A whole set or a part of one, within the next three minutes. */
  deliver(): void {
    const { world } = this;
    const { random } = world;
    const isWhole = random.chance(0.6);
    const asBefore = random.chance(0.25);
    const spreadMs = random.pick([SECOND_MS, 20 * SECOND_MS]);
    const { mode, subfolders, takesLatest } = this.object;
    const fixed = subfolders ? NAMES_IN_TREE : NAMES;
    const dump = () => `${subfolders ? `${random.between(1, 3)}/` : ''}${random.between(1, 9)}.csv`;
    const names = takesLatest ? [dump(), dump()] : mode === 'snapshot' ? fixed : [...fixed, dump()];
    for (const name of names.filter(() => isWhole || random.chance(0.5))) {
      world.after(random.between(0, spreadMs), () => (asBefore ? this.repeat(name) : this.change(name)));
    }
    if (this.object.marker && random.chance(0.8)) {
      world.after(random.pick([spreadMs + 1, 3 * MINUTE_MS]), () => this.put(MARKER, ''));
    }
  }

  async overwrite(path: string): Promise<void> {
    const [folder, ...rest] = path.split('/');
    if (folder === this.object.address.folder && rest[0] !== 'archive')
      await this.put(rest.join('/'), this.newContent());
  }

  private async repeat(name: string): Promise<void> {
    await this.put(name, (await this.world.source.text(this.pathOf(name))) ?? this.newContent());
  }

  private async change(name: string): Promise<void> {
    const { world } = this;
    const later = (work: () => Promise<void>) => world.after(world.random.between(1, 2 * MINUTE_MS), work);
    const way = world.random.between(1, 20);
    if (way === 1) return this.put(name, '');
    if (way === 2) return this.delete(name);
    if (way <= 5) {
      later(() => this.put(name, this.newContent(), 'FlushWithClose', 1));
      return this.put(name, world.random.pick(['', 'half']), 'CreateFile', 0);
    }
    if (way > 7) return this.put(name, this.newContent());
    later(async () => {
      await world.source.delete(this.pathOf(`${name}.part`));
      await world.source.upload(this.pathOf(name), this.newContent(), false);
      world.note(`supplier: rename to ${this.pathOf(name)}`);
      this.announce(name, { type: 'BlobRenamed', sourceName: this.pathOf(`${name}.part`) });
    });
    return this.put(`${name}.part`, 'half');
  }

  private async delete(name: string): Promise<void> {
    await this.world.source.delete(this.pathOf(name));
    this.world.note(`supplier: delete ${this.pathOf(name)}`);
    this.announce(name, { type: 'BlobDeleted' });
  }

  /** Each has a size of its own, so that only equal bytes are ever equal content. */
  private newContent = () => `${this.object.name}${'.'.repeat(++this.contents)}`;

  private pathOf = (name: string) => `${this.object.address.folder}/${name}`;

  private announce(name: string, details: Partial<BlobEventOptions>, partition?: number): void {
    const sequencer = (++this.events).toString(16);
    const common = { container: this.object.address.container, name: this.pathOf(name), time: this.world.now() };
    this.cluster.send(blobEvent({ ...common, sequencer, ...details }), partition);
  }
}
