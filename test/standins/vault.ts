import { createServer } from 'node:https';
import type { Certificate } from './certificate.js';
import { sendJson, listening, LOOPBACK } from './loopback.js';

const CHALLENGE =
  'Bearer authorization="https://login.microsoftonline.com/00000000-0000-0000-0000-000000000000", resource="https://vault.azure.net"';

/** Key Vault's Get Secret. `secrets` is read on each request, so a test can rotate one. */
export async function startVault({ cert, key }: Certificate, secrets: Record<string, string>) {
  const reads: string[] = [];
  let refusing = false;

  const server = createServer({ cert, key }, (request, response) => {
    const fail = (status: number, code: string, message: string) =>
      sendJson(response, status, { error: { code, message } });
    if (!request.headers.authorization) {
      response.setHeader('www-authenticate', CHALLENGE);
      return fail(401, 'Unauthorized', 'Request is missing a Bearer or PoP token.');
    }
    if (refusing) return fail(403, 'Forbidden', 'Caller is not authorized to perform action on resource.');

    const name = /^\/secrets\/([^/?]+)/.exec(request.url ?? '')?.[1] ?? '';
    reads.push(name);
    // Key Vault's names ignore case.
    const [, value] = Object.entries(secrets).find(([known]) => known.toLowerCase() === name.toLowerCase()) ?? [];
    if (value === undefined) return fail(404, 'SecretNotFound', `A secret with (name/id) ${name} was not found.`);
    const id = `https://${request.headers.host}/secrets/${name}/1`;
    sendJson(response, 200, { id, value, attributes: { enabled: true } });
  });

  const { port, stop } = await listening(server.listen(LOOPBACK));
  return {
    url: `https://127.0.0.1:${port}`,
    reads,
    refuse(on: boolean) {
      refusing = on;
    },
    stop,
  };
}
