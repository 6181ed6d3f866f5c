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
/** A batch of events waits about a second for the event log. */
const DRAIN_MS = 3 * SECOND_MS;

/** These do not wait for a reload, which could take longer than their callers do. */
const NEVER_PAUSED = /^\/(healthz|readyz|metrics)\/?$/;

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop the program that uses it, or set another Http.Port.',
  EACCES: 'this user may not use the port. Set an Http.Port above 1023.',
  EADDRNOTAVAIL: 'this machine has no such address. Set another Http.Host.',
};

/** An HTTP server whose routes can be replaced while it listens. */
export class AppServer {
  private readonly server;
  private readonly answering = new Set<Promise<unknown>>();
  private paused?: { until: Promise<void>; end: () => void };

  constructor(private app: Hono) {
    // A program that uses Landfall as a library keeps its own global Request and Response.
    const handle = getRequestListener((request) => this.answer(request), { overrideGlobalObjects: false });
    this.server = createServer({ requestTimeout: RECEIVE_TIMEOUT_MS }, (...exchange) => void handle(...exchange));
  }

  /** Resolves with its URL. */
  async listen({ host, port }: Pick<HttpSettings, 'host' | 'port'>): Promise<string> {
    const at = (number: number) => `${isIPv6(host) ? `[${host}]` : host}:${number}`;
    await once(this.server.listen(port, host), 'listening').catch((error: unknown) => {
      const problem = LISTEN_PROBLEMS[(error as NodeJS.ErrnoException).code ?? ''] ?? describeError(error);
      throw new LandfallError(`Cannot listen on ${at(port)}: ${problem}`);
    });
    return `http://${at((this.server.address() as AddressInfo).port)}`;
  }

  /** Makes new requests wait for `resume`, and resolves once those under way are answered. */
  async pause(): Promise<void> {
    let end!: () => void;
    this.paused ??= { until: new Promise((resolve) => (end = resolve)), end };
    await withTimeout(DRAIN_MS, Promise.allSettled(this.answering), { onTimeout: () => undefined });
  }

  resume(app = this.app): void {
    this.app = app;
    this.paused?.end();
    this.paused = undefined;
  }

  async close(): Promise<void> {
    this.resume();
    const closed = new Promise((resolve) => this.server.close(resolve));
    await withTimeout(CLOSE_GRACE_MS, closed, { onTimeout: () => this.server.closeAllConnections() });
  }

  private async answer(request: Request): Promise<Response> {
    if (this.paused && !NEVER_PAUSED.test(new URL(request.url).pathname)) await this.paused.until;
    const response = Promise.resolve(this.app.fetch(request));
    this.answering.add(response);
    return response.finally(() => this.answering.delete(response));
  }
}
