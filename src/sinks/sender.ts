import { createHash } from 'node:crypto';
import { SinkError, type Alert, type Notice } from '../core/model/alerts.js';
import type { SecretReader } from '../core/model/secrets.js';
import { addressProblem, type SinkAddress } from '../core/model/sinkSettings.js';
import { describeError } from '../core/util/errors.js';

/** Speaks one service's protocol. It fails only with a `SinkError`. */
export interface Sender {
  /** Whether it takes several reports of one connection at once. */
  grouped: boolean;
  /** Set if the service drops a firing report unless it is sent again. */
  refreshMs?: number;
  send(alerts: readonly Alert[], signal: AbortSignal): Promise<void>;
}

export const oneByOne = (send: (alert: Alert, signal: AbortSignal) => Promise<void>): Sender => ({
  grouped: false,
  async send(alerts, signal) {
    for (const alert of alerts) await send(alert, signal);
  },
});

export const digestOf = (parts: readonly unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

export function alertOf(notice: Notice): Alert {
  const { connection, object, kind, since, state, severity, at, repeat = 0 } = notice;
  // Lower case, to match the ledger's name.
  const key = digestOf([connection.toLowerCase(), object.toLowerCase(), kind, since]);
  return { id: digestOf([key, state, severity, at, repeat]), key, ...notice };
}

/** A sink's address and key, read when they are needed. */
export class SinkCredentials {
  constructor(
    private readonly secrets: SecretReader,
    private readonly target: { address: SinkAddress; keySecret?: string },
  ) {}

  async url(scheme: 'http' | 'smtp'): Promise<URL> {
    const { address } = this.target;
    if ('url' in address) return new URL(address.url);
    const text = await this.read(address.secret);
    const problem = addressProblem(text, scheme);
    if (!problem) return new URL(text);
    this.forget();
    throw new SinkError(`the secret "${address.secret}" ${problem}`);
  }

  async key(): Promise<string | undefined> {
    return this.target.keySecret === undefined ? undefined : this.read(this.target.keySecret);
  }

  /** Clears the cached secrets after a failure, which a rotation may have caused. */
  forget(): void {
    const { address, keySecret } = this.target;
    if ('secret' in address) this.secrets.forget(address.secret);
    if (keySecret !== undefined) this.secrets.forget(keySecret);
  }

  /** Reads the secrets again, and returns whether any changed. */
  async wasRotated(): Promise<boolean> {
    const values = async () => JSON.stringify([await this.url('http'), await this.key()]);
    const before = await values();
    this.forget();
    return (await values()) !== before;
  }

  private read(name: string): Promise<string> {
    return this.secrets.read(name).catch((error: unknown) => {
      throw new SinkError(describeError(error));
    });
  }
}
