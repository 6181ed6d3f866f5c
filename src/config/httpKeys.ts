import { isIP } from 'node:net';
import { strictMapping } from './section.js';
import { InvalidValueError, listOf, number, quote, scalar, secretName } from './valueTypes.js';

export interface HttpSettings {
  host: string;
  port: number;
  /** The secrets whose values give access to the routes that show objects. If empty, those routes are loopback-only. */
  secrets: string[];
  /** Those whose values also allow acting from the page. If empty, it is read-only. */
  operatorSecrets: string[];
}

export interface WebhookSettings {
  /** The secrets whose values are accepted as the key. */
  secrets: string[];
}

const host = scalar('address or host name', (value) => {
  const bare = value.replace(/^\[(.*)\]$/, '$1');
  if (isIP(bare) !== 0 || /^[a-z0-9][a-z0-9.-]*$/i.test(bare)) return bare;
  throw new InvalidValueError(
    `${quote(value)} is not an address. Write it with no scheme or port, as in 127.0.0.1 or 0.0.0.0.`,
  );
});

export const http = strictMapping(
  {
    Host: { type: host, default: '127.0.0.1', meaning: 'The address to listen on. In a container, use `0.0.0.0`.' },
    Port: {
      type: number({ min: 0, max: 65_535, integer: true }),
      default: '8080',
      meaning: 'With 0 a free port is picked, and logged.',
    },
    Secret: {
      type: listOf(secretName),
      otherwise: 'no key',
      meaning:
        'The secret that holds the key to the status page, its API and the metrics of objects and sinks. Without a key, they are served only on a loopback address.',
    },
    OperatorSecret: {
      type: listOf(secretName),
      otherwise: 'a read-only page',
      meaning:
        'The secret that holds the key for [acting from the page](status.md#acting-from-the-page). That key also opens the page.',
    },
  },
  ({ Host, Port, Secret, OperatorSecret }): HttpSettings => {
    for (const [key, names] of Object.entries({ Secret, OperatorSecret }))
      if (names?.length === 0)
        throw new InvalidValueError(`${key} is an empty list. Add a secret name, or remove the key.`);
    return { host: Host, port: Port, secrets: Secret ?? [], operatorSecrets: OperatorSecret ?? [] };
  },
);

export const webhook = strictMapping(
  {
    Secret: {
      type: listOf(secretName),
      otherwise: 'required',
      meaning: 'The secret that holds the key. Name two while the key is rotated.',
    },
  },
  ({ Secret: secrets = [] }): WebhookSettings => {
    if (secrets.length === 0) throw new InvalidValueError('Set Secret to the name of the secret that holds the key.');
    return { secrets };
  },
);
