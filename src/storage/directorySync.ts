import { mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Windows and some network file systems cannot flush a directory. */
const CANNOT_FLUSH = ['EISDIR', 'EPERM', 'EINVAL', 'ENOTSUP'];

async function flush(directory: string): Promise<void> {
  try {
    const handle = await open(directory);
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!CANNOT_FLUSH.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

/** Makes new names survive a power cut. Files that finish together share one flush of their directory. */
export class DirectorySync {
  private readonly running = new Map<string, Promise<void>>();
  private readonly queued = new Map<string, Promise<void>>();

  sync(directory: string): Promise<void> {
    const running = this.running.get(directory);
    if (!running) {
      const started = flush(directory).finally(() => this.running.delete(directory));
      this.running.set(directory, started);
      return started;
    }
    const again = () => {
      this.queued.delete(directory);
      return this.sync(directory);
    };
    const queued = this.queued.get(directory) ?? running.then(again, again);
    this.queued.set(directory, queued);
    return queued;
  }

  async make(directory: string): Promise<void> {
    const first = await mkdir(directory, { recursive: true });
    if (first === undefined) return;
    for (let made = directory; made.length >= first.length; made = dirname(made)) await this.sync(dirname(made));
  }
}
