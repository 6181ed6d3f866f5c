import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import type { HttpSettings } from '../config/httpKeys.js';
import { describeError, LandfallError } from '../core/util/errors.js';
import { SECOND_MS } from '../core/util/time.js';
import { withTimeout } from '../timeout.js';

/** Event Grid gives up on a request after this time. */
const RECEIVE_TIMEOUT_MS = 30 * SECOND_MS;
const CLOSE_GRACE_MS = SECOND_MS / 2;

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop the program that uses it, or set another Http.Port.',
  EACCES: 'this user may not use the port. Set an Http.Port above 1023.',
  EADDRNOTAVAIL: 'this machine has no such address. Set another Http.Host.',
};

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export async function listen(app: Hono, { host, port }: Pick<HttpSettings, 'host' | 'port'>): Promise<Listening> {
  // A program that uses Landfall as a library keeps its own global Request and Response.
  const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer({ requestTimeout: RECEIVE_TIMEOUT_MS }, (...exchange) => void handle(...exchange));
  const at = (number: number) => `${isIPv6(host) ? `[${host}]` : host}:${number}`;
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const problem = LISTEN_PROBLEMS[(error as NodeJS.ErrnoException).code ?? ''] ?? describeError(error);
    throw new LandfallError(`Cannot listen on ${at(port)}: ${problem}`);
  });
  return {
    url: `http://${at((server.address() as AddressInfo).port)}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      await withTimeout(CLOSE_GRACE_MS, closed, { onTimeout: () => server.closeAllConnections() });
    },
  };
}
