import type { Bronze, FileStore } from '../../src/core/model/ports.js';
import type { Sabotage } from './ports.js';

const changed = <T extends object>(real: T, changes: Partial<T>): T => Object.assign(Object.create(real), changes);

export const commitBeforeCopy: Sabotage = {
  bronze: (real) =>
    changed<Bronze>(real, {
      copy: async (file, ...rest) => {
        real.copy(file, ...rest).catch(() => undefined);
        return file.md5;
      },
    }),
};

export const manifestBeforeCommit: Sabotage = {
  bronze: (real, ledger) =>
    changed<Bronze>(real, {
      copy: async (...given) => {
        const md5 = await real.copy(...given);
        if (ledger.state.plan) await real.publish(ledger.state.plan.run, 0);
        return md5;
      },
    }),
};

export const noSweep: Sabotage = { bronze: (real) => changed<Bronze>(real, { sweep: async () => undefined }) };

export const unconditionalDelete: Sabotage = {
  source: (real) => changed<FileStore>(real, { delete: (path) => real.delete(path) }),
};

export const noFence: Sabotage = {
  state: (real) => changed<FileStore>(real, { create: (path, bytes) => real.put(path, bytes).then(() => true) }),
};
