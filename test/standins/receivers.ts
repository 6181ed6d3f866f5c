import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { onTestFinished } from 'vitest';
import { tempFolder } from '../support/project.js';
import { makeCertificate } from './certificate.js';
import { listening, LOOPBACK } from './loopback.js';

interface Received {
  method?: string;
  path?: string;
  headers: IncomingHttpHeaders;
  body: string;
  json: ReturnType<typeof JSON.parse>;
}

/** An HTTP server that records requests until the running test ends. Set `respond` to send a status other than 200. */
export async function httpReceiver() {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => '');
    const { method, url: path, headers } = request;
    const received = { method, path, headers, body, json: body && JSON.parse(body) };
    requests.push(received);
    receiver.respond(response, received);
  });
  const { port, stop } = await listening(server.listen(LOOPBACK));
  onTestFinished(stop);
  const respond: (response: ServerResponse, received: Received) => unknown = (response) => response.end();
  const receiver = {
    url: `http://127.0.0.1:${port}`,
    requests,
    respond,
    stop,
    at: (path: string) => requests.filter((request) => request.path === path),
  };
  return receiver;
}

function decoded(raw: string) {
  const [head, ...rest] = raw.split('\r\n\r\n');
  const body = rest.join('\r\n\r\n');
  if (!/quoted-printable/.test(head)) return { head, body };
  const bytes = body.replaceAll('=\r\n', '').replace(/=(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return { head, body: Buffer.from(bytes, 'latin1').toString() };
}

/** An SMTP server that records mail until the running test ends. `options` are those of `smtp-server`. */
export async function mailReceiver(options = {}) {
  const mails: { to: string[]; user?: string; secure: boolean; head: string; body: string }[] = [];
  const { cert, key } = await makeCertificate(tempFolder());
  const smtp = new SMTPServer({
    cert,
    key,
    authOptional: true,
    disableReverseLookup: true,
    async onData(stream, { envelope, user, secure }, done) {
      mails.push({ to: envelope.rcptTo.map(({ address }) => address), user, secure, ...decoded(await text(stream)) });
      done();
    },
    ...options,
  });
  smtp.on('error', () => undefined);
  const { port, stop } = await listening(smtp.listen(LOOPBACK));
  onTestFinished(stop);
  return { url: `smtp://127.0.0.1:${port}`, mails };
}
