import { connect, createServer, type Socket } from 'node:net';
import { once } from 'node:events';
import { LOOPBACK } from '../../test/standins/loopback.js';

/** About what TCP keeps in flight on a fast link. A sender waits beyond it. */
const WINDOW_BYTES = 4 * 1024 * 1024;

function forward(from: Socket, to: Socket, delayMs: number): void {
  let inFlight = 0;
  from.on('data', (chunk: Buffer) => {
    if ((inFlight += chunk.length) > WINDOW_BYTES) from.pause();
    setTimeout(() => to.write(chunk, () => (inFlight -= chunk.length) <= WINDOW_BYTES && from.resume()), delayMs);
  });
  from.on('end', () => setTimeout(() => to.end(), delayMs)).on('error', () => to.destroy());
}

/** A TCP proxy in front of a loopback server. It delays each direction by half of the round trip. */
export async function startDelayProxy(target: string, roundTripMs: number) {
  const { hostname: host, port } = new URL(target);
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const upstream = connect({ host, port: Number(port), noDelay: true, allowHalfOpen: true });
    for (const socket of [client, upstream]) sockets.add(socket.on('close', () => sockets.delete(socket)));
    forward(client, upstream, roundTripMs / 2);
    forward(upstream, client, roundTripMs / 2);
  });
  await once(server.listen(LOOPBACK), 'listening');
  const own = `${LOOPBACK.host}:${(server.address() as { port: number }).port}`;
  return {
    /** Points an address or a connection string at the proxy. */
    through: (text: string) => text.replace(`${host}:${port}`, own),
    async stop() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
