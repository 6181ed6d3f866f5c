import { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { SinkError } from '../core/model/alerts.js';
import type { Logger } from '../core/model/ports.js';
import { isLoopback } from '../core/util/hosts.js';
import { digestOf, type Sender, type SinkCredentials } from './sender.js';
import { mailOf } from './wording.js';

function transportOptions(url: URL) {
  const secure = url.protocol === 'smtps:';
  const auth = url.username ? { user: unescape(url.username), pass: unescape(url.password) } : undefined;
  const isLocal = isLoopback(url.hostname);
  return {
    host: url.hostname.replace(/^\[(.*)\]$/, '$1'),
    port: Number(url.port || (secure ? 465 : 587)),
    secure,
    auth,
    // Never send a password unencrypted to another machine. A local relay rarely has a trusted certificate.
    requireTLS: auth !== undefined && !isLocal,
    tls: { rejectUnauthorized: !isLocal },
  };
}

const FAILURES: Partial<Record<string, string>> = {
  EAUTH: 'the mail server refused the user or password',
  EENVELOPE: 'the mail server refused the sender or the recipients',
  EMESSAGE: 'the mail server refused the message',
  ETLS: 'the connection to the mail server cannot be encrypted',
};

/** The error's message is left out, because it would name the host. */
function failureOf(error: unknown): SinkError {
  const { code = 'no reason given', responseCode = 0 } = error as { code?: string; responseCode?: number };
  const what = FAILURES[code] ?? 'the mail server cannot be reached or trusted';
  return new SinkError(`${what} (${responseCode || code})`, { permanent: code === 'EMESSAGE' && responseCode >= 500 });
}

export const email = (
  credentials: SinkCredentials,
  { from, to }: { from: string; to: string[] },
  logger: Logger,
): Sender => ({
  grouped: true,
  async send(alerts, signal) {
    const [{ createTransport }, url] = await Promise.all([import('nodemailer'), credentials.url('smtp')]);

    const mail = {
      from,
      to,
      ...mailOf(alerts),
      messageId: `<${digestOf(alerts.map(({ id }) => id).sort())}@landfall.invalid>`,
      headers: { 'Auto-Submitted': 'auto-generated' },
    };
    signal.throwIfAborted();
    // Destroying the socket is the only way to abort a send.
    const socket = new Socket();
    signal.addEventListener('abort', () => socket.destroy());
    const { rejected } = await createTransport({ ...transportOptions(url), socket })
      .sendMail(mail)
      .catch((error: unknown) => {
        credentials.forget();
        throw failureOf(error);
      });
    // A retry would send a duplicate to the other recipients.
    if (rejected.length > 0) logger.warn({}, `The mail server refused ${rejected.length} of ${to.length} recipients.`);
  },
});
