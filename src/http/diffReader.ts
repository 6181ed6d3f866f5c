import type { DeliveryDiff, DiffRequest } from '../core/model/diff.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { describeError } from '../core/util/errors.js';
import { remember, waitForPage } from './historyReader.js';

const CACHED_DIFFS = 8;

export type DiffOf = (object: ObjectSettings, request: DiffRequest) => Promise<DeliveryDiff>;

/** A comparison can take longer than a page may, so it goes on, and a later view finds it. */
export class DiffReader {
  private readonly diffs = new Map<string, Promise<DeliveryDiff>>();

  constructor(private readonly diffOf: DiffOf) {}

  /** `basis` changes whenever the result could. Resolves with the reason if there is no result. */
  async read(object: ObjectSettings, request: DiffRequest, basis: string): Promise<DeliveryDiff | string> {
    const key = JSON.stringify([object.id, request, basis]);
    const diff = this.diffs.get(key) ?? this.diffOf(object, request);
    remember(this.diffs, key, diff, CACHED_DIFFS);
    try {
      return (await waitForPage(diff))
        ? await diff
        : 'Its rows are still being compared with the table. Reload this page in a moment.';
    } catch (error) {
      this.diffs.delete(key);
      return describeError(error);
    }
  }
}
