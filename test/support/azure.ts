import { createServer as createHttpServer, request as send, type IncomingMessage } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startAzurite } from '../standins/azurite.js';
import { upload } from '../standins/events.js';
import { listening, LOOPBACK } from '../standins/loopback.js';

export type Azurite = Awaited<ReturnType<typeof startAzurite>>;

/** Stops a stand-in when the running test ends. */
export async function forThisTest<T extends { stop(): Promise<void> }>(starting: Promise<T>): Promise<T> {
  const standIn = await starting;
  onTestFinished(() => standIn.stop());
  return standIn;
}

/** One Azurite for all the tests of a file. Its fields are set before the first test starts. */
export function useAzurite(): Azurite {
  const azurite = {} as Azurite;
  beforeAll(async () => void Object.assign(azurite, await startAzurite()));
  afterAll(() => azurite.stop());
  return azurite;
}

let containers = 0;

/** A container that no other test uses. It does not exist until `create` or `put`. */
export function newContainer({ service }: Azurite) {
  const name = `container-${++containers}`;
  const client = service.getContainerClient(name);
  return {
    name,
    client,
    create: () => client.create(),
    /** Returns the blob's event. */
    put: (path: string, content: string | Uint8Array, options?: { md5: boolean }) =>
      upload(service, name, path, content, options),
    read: async (path: string) => String(await client.getBlobClient(path).downloadToBuffer()),
    async list(prefix = '') {
      const names = [];
      for await (const blob of client.listBlobsFlat({ prefix })) names.push(blob.name);
      return names;
    },
  };
}

/** A TCP proxy to Azurite that can refuse connections, or stall after a number of bytes. */
export async function startProxy({ url, connectionString }: Azurite) {
  const stalled = new Set<Socket>();
  let allowance = Infinity;
  let isRefusing = false;
  let denied: string | undefined;
  const server = createServer((client) => {
    if (isRefusing) return void client.destroy();
    const service = connect(Number(new URL(url).port), LOOPBACK.host);
    client.on('data', (chunk) => {
      if (denied && chunk.includes(denied))
        client.end('HTTP/1.1 403 Forbidden\r\nconnection: close\r\ncontent-length: 0\r\n\r\n');
      else service.write(chunk);
    });
    service.on('data', (chunk) => {
      client.write(chunk);
      if ((allowance -= chunk.length) <= 0) stalled.add(service.pause());
    });
    service.on('error', () => client.destroy()).on('end', () => client.end());
    client.on('error', () => undefined).on('close', () => service.destroy());
  });
  const { port, stop } = await listening(server.listen(LOOPBACK));
  return {
    connectionString: connectionString.replace(new URL(url).host, `${LOOPBACK.host}:${port}`),
    isStalled: () => stalled.size > 0,
    stallAfter: (bytes: number) => void (allowance = bytes),
    /** Refuses new connections. */
    refuseConnections: () => void (isRefusing = true),
    /** Answers 403 for one blob, as an access control list can. */
    deny: (name: string) => void (denied = `/${name} HTTP/`),
    restore() {
      isRefusing = false;
      allowance = Infinity;
      for (const socket of stalled) socket.resume();
      stalled.clear();
    },
    stop,
  };
}

type Fault = { status: number; code?: string } | 'cut';

/** An HTTP proxy to Azurite. Set `faultOf` to refuse a request, or to cut its answer in mid-body. */
export async function startGateway({ url, connectionString }: Azurite) {
  const server = createHttpServer((request, response) => {
    const fault = gateway.faultOf(request);
    if (typeof fault === 'object') {
      const headers = fault.code ? { 'x-ms-error-code': fault.code } : {};
      return void request.resume().on('end', () => response.writeHead(fault.status, headers).end());
    }
    const { method, url: path, headers } = request;
    const forwarded = send({ host: LOOPBACK.host, port: new URL(url).port, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      if (fault !== 'cut' || answer.statusCode >= 300) return void answer.pipe(response);
      answer.once('data', (chunk) => response.write(chunk.subarray(0, chunk.length / 2), () => response.destroy()));
    });
    request.pipe(forwarded.on('error', () => response.destroy()));
  });
  const { port, stop } = await listening(server.listen(LOOPBACK));
  const gateway = {
    connectionString: connectionString.replace(new URL(url).host, `${LOOPBACK.host}:${port}`),
    faultOf: (() => undefined) as (request: IncomingMessage) => Fault | undefined,
    stop,
  };
  return gateway;
}
