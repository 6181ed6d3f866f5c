import type { FileEntryWithStats } from 'ssh2';
import { StoreError } from '../../core/util/errors.js';
import { permit } from '../../core/util/semaphore.js';
import { partsOf } from '../blocks.js';
import type { Session } from './session.js';

/** What every server takes in one request. */
export const REQUEST_BYTES = 31 * 1024;

/** A file or a folder that is open on the server. */
export class Handle {
  private constructor(
    private readonly session: Session,
    private readonly path: string,
    private readonly id: Buffer,
    private readonly release: () => void,
  ) {}

  static async open(session: Session, path: string, mode: 'r' | 'w' | 'folder'): Promise<Handle> {
    const release = await permit(session.handles, '', 1);
    try {
      const id = await session.request<Buffer>(path, (sftp, reply) =>
        mode === 'folder' ? sftp.opendir(path, reply) : sftp.open(path, mode, reply),
      );
      return new Handle(session, path, id, release);
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Undefined after the last. */
  nextEntries(): Promise<FileEntryWithStats[] | undefined> {
    return this.session.request(this.path, (sftp, reply) => sftp.readdir(this.id, reply));
  }

  /** Fills the block. A server may answer with less than was asked for. */
  read(block: Buffer, position: number): Promise<unknown> {
    return inRequests(block, async (start, end) => {
      for (let at = start; at < end;) {
        const length = await this.session.request<number>(this.path, (sftp, reply) =>
          sftp.read(this.id, block, at, end - at, position + at, reply),
        );
        if (!length) throw new StoreError('changed', `${this.path} has become shorter`);
        at += length;
      }
    });
  }

  write(block: Buffer, position: number): Promise<unknown> {
    return inRequests(block, (start, end) =>
      this.session.request(this.path, (sftp, reply) =>
        sftp.write(this.id, block, start, end - start, position + start, reply),
      ),
    );
  }

  close(): Promise<void> {
    return this.session.request(this.path, (sftp, reply) => sftp.close(this.id, reply)).finally(this.release);
  }

  /** Closes it without waiting, where nothing depends on the answer. */
  leave(): void {
    this.close().catch(() => undefined);
  }
}

/** All at once, or each would cost a round trip. */
const inRequests = (block: Buffer, send: (start: number, end: number) => Promise<void>) =>
  Promise.all(partsOf(block.length, REQUEST_BYTES).map(({ offset, length }) => send(offset, offset + length)));
