import { setTimeout as sleep } from 'node:timers/promises';
import type { FabricItem } from '../../core/model/settings.js';
import { DEFAULT_SCHEMA } from '../../core/policy/tableFolder.js';
import { causeFrom, describeError, LandfallError } from '../../core/util/errors.js';
import { baseName } from '../../core/util/paths.js';
import { SECOND_MS } from '../../core/util/time.js';
import { describeDuration } from '../../core/util/timeText.js';
import { PromiseCache, SharedRuns } from '../../storage/promiseCache.js';
import { describeReason, type FabricApi, type Reason } from './api.js';
import { findItem, itemKey } from './names.js';

/** The answer to a refresh, to a poll of it, or to the request for its result. */
interface Refresh {
  value: { tableName?: string; status?: string; error?: Reason | null }[];
  status: string;
  error: Reason | null;
}

const SHORTEST_POLL_MS = 100;

/** The endpoint's address in the API. */
export async function findSqlEndpoint(api: FabricApi, lakehouse: FabricItem, signal?: AbortSignal): Promise<string> {
  const item = await findItem(api, lakehouse, signal);
  const inWorkspace = (path: string) => item.replace(/items\/[^/]+$/, () => path);
  const { body } = await api.call<{ properties: { sqlEndpointProperties?: { id?: string | null } | null } }>(
    inWorkspace(`lakehouses/${baseName(item)}`),
    { signal },
  );
  const id = body.properties?.sqlEndpointProperties?.id;
  if (!id) throw new LandfallError('the lakehouse has no SQL endpoint yet', { cause: 'sql_endpoint_missing' });
  return inWorkspace(`sqlEndpoints/${encodeURIComponent(id)}`);
}

const refreshError = (reason: Reason | null | undefined, lead = '') =>
  new LandfallError(lead + describeReason(reason), { cause: causeFrom('refresh_failed', reason?.errorCode) });

/** Fabric may name a table with its schema or without. */
const qualified = (name: string) =>
  (/[./]/.test(name) ? name : `${DEFAULT_SCHEMA}.${name}`).replace('/', '.').toLowerCase();

/** Refreshes the metadata of lakehouses' SQL endpoints. One refresh covers all tables, so callers share it. */
export class SqlEndpoints {
  private readonly addresses = new PromiseCache<string>();
  private readonly refreshes = new SharedRuns<Refresh['value']>();

  constructor(
    private readonly api: FabricApi,
    private readonly signal?: AbortSignal,
  ) {}

  /** Resolves once a refresh that started after this call has ended. A table is a folder under `Tables/`. */
  async refresh(lakehouse: FabricItem, ...tables: string[]): Promise<void> {
    const key = itemKey(lakehouse);
    try {
      // A refresh that is running may have missed the caller's commit.
      const statuses = await this.refreshes.next(key, () =>
        this.request(lakehouse).catch((error: unknown) => {
          this.addresses.forget(key);
          throw error;
        }),
      );
      for (const table of tables) {
        const failed = statuses.find(
          ({ tableName = '', status }) =>
            status === 'Failure' && (qualified(tableName) === qualified(table) || tableName === baseName(table)),
        );
        if (failed) throw refreshError(failed.error, `for the table ${table}, `);
      }
    } catch (error) {
      throw new LandfallError(`the SQL endpoint of ${lakehouse.name} was not refreshed: ${describeError(error)}`, {
        cause: error,
      });
    }
  }

  private async request(lakehouse: FabricItem): Promise<Refresh['value']> {
    const { api, signal, addresses } = this;
    const deadlineMs = Date.now() + lakehouse.timeoutMs;
    const address = await addresses.get(itemKey(lakehouse), () => findSqlEndpoint(api, lakehouse, signal));
    let answer = await api.call<Refresh>(`${address}/refreshMetadata`, { method: 'POST', body: {}, signal });
    if (!answer.location) return answer.body.value ?? [];
    // `Location` can name another host, and the token is only sent to the API.
    const operation = `${lakehouse.apiUrl}/v1/operations/${baseName(new URL(answer.location, address).pathname)}`;
    while (answer.body.status !== 'Succeeded') {
      if (answer.body.status === 'Failed') throw refreshError(answer.body.error);
      if (Date.now() >= deadlineMs)
        throw new LandfallError(`it took more than ${describeDuration(lakehouse.timeoutMs)} (NotebookTimeout)`, {
          cause: 'refresh_timed_out',
        });
      const waitMs = Math.min(answer.retryAfterMs ?? SECOND_MS, deadlineMs - Date.now());
      await sleep(Math.max(waitMs, SHORTEST_POLL_MS), undefined, { signal });
      answer = await api.call<Refresh>(operation, { signal });
    }
    return (await api.call<Refresh>(`${operation}/result`, { signal })).body.value ?? [];
  }
}
