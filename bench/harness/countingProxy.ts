import { createServer, request } from 'node:http';
import { listening, LOOPBACK } from '../../test/standins/loopback.js';
import type { Blobs } from './blobs.js';

export interface StorageRequest {
  container: string;
  /** The blob's name, or a listing's prefix. */
  path: string;
  /** Azure's billing categories. */
  kind: 'list' | 'read' | 'write' | 'delete';
  /** The harness's `performance.now()` at which it arrived. */
  atMs: number;
}

const KINDS: Record<string, StorageRequest['kind']> = { GET: 'read', HEAD: 'read', PUT: 'write', DELETE: 'delete' };

function classify(method: string, { pathname, searchParams }: URL): StorageRequest {
  const [, , container = '', ...name] = decodeURIComponent(pathname).split('/');
  const atMs = performance.now();
  return searchParams.get('comp') === 'list'
    ? { container, path: searchParams.get('prefix') ?? '', kind: 'list', atMs }
    : { container, path: name.join('/'), kind: KINDS[method] ?? 'write', atMs };
}

/** A proxy in front of Azurite that records every request. */
export async function startCountingProxy({ url, connectionString }: Blobs) {
  const azurite = new URL(url);
  const requests: StorageRequest[] = [];
  const server = createServer((incoming, outgoing) => {
    const { method = '', url: path = '', headers } = incoming;
    requests.push(classify(method, new URL(path, azurite)));
    const forwarded = request({ host: azurite.hostname, port: azurite.port, method, path, headers }, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode!, response.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  const { port, stop } = await listening(server.listen(LOOPBACK));
  return {
    url: `http://${LOOPBACK.host}:${port}`,
    connectionString: connectionString.replace(azurite.host, `${LOOPBACK.host}:${port}`),
    /** The requests made while `work` runs. */
    async during(work: () => Promise<unknown>): Promise<StorageRequest[]> {
      const first = requests.length;
      await work();
      return requests.slice(first);
    },
    stop,
  };
}
