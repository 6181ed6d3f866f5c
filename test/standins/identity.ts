import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { sendJson, listening, LOOPBACK } from './loopback.js';

const LIFETIME_SECONDS = 3600;
const ISSUER = 'https://sts.windows.net/00000000-0000-0000-0000-000000000000/';

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** A managed identity as App Service offers it. With `env` set, no credential calls the cloud metadata address. */
export async function startIdentity() {
  const header = randomUUID();
  const resources: string[] = [];

  const server = createServer((request, response) => {
    if (request.headers['x-identity-header'] !== header) {
      return sendJson(response, 401, { statusCode: 401, message: 'The identity header is wrong.' });
    }
    const resource = new URL(request.url ?? '', 'http://127.0.0.1').searchParams.get('resource') ?? '';
    resources.push(resource);
    const now = Math.floor(Date.now() / 1000);
    const claims = { aud: resource, iss: ISSUER, iat: now, nbf: now - 60, exp: now + LIFETIME_SECONDS };
    sendJson(response, 200, {
      access_token: `${encode({ alg: 'none', typ: 'JWT' })}.${encode(claims)}.`,
      expires_on: String(claims.exp),
      resource,
      token_type: 'Bearer',
    });
  });

  const { port, stop } = await listening(server.listen(LOOPBACK));
  const env = {
    AZURE_TOKEN_CREDENTIALS: 'ManagedIdentityCredential',
    IDENTITY_ENDPOINT: `http://127.0.0.1:${port}/token`,
    IDENTITY_HEADER: header,
  };
  return { env, resources, stop };
}
