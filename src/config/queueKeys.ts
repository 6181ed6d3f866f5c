import type { QueueSettings } from '../core/model/settings.js';
import { httpsUrl, splitAccount } from './places.js';
import { strictMapping } from './section.js';
import { InvalidValueError, quote, scalar, secretName } from './valueTypes.js';

function queueName(value: string): string {
  const name = value.toLowerCase();
  if (/^(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) return name;
  throw new InvalidValueError(`${quote(value)} is not a queue's name. Use 3 to 63 letters, digits and single hyphens.`);
}

const address = scalar('address', (value) => {
  const given = httpsUrl(value);
  const { url, rest } = splitAccount(given);
  if (/\.(blob|dfs|file|table)\./.test(given.hostname) || rest.length > 1)
    throw new InvalidValueError('Write it as https://ACCOUNT.queue.core.windows.net/QUEUE.');
  return { url, name: rest[0] && queueName(rest[0]) };
});

export const queue = strictMapping(
  {
    Url: { type: address, meaning: "The queue's address, accessed with an Entra identity." },
    Secret: {
      type: secretName,
      insteadOf: 'Url',
      meaning: 'The secret that holds a connection string or a SAS URL, instead of `Url`.',
    },
    Name: { type: scalar('queue name', queueName), otherwise: 'the end of `Url`', meaning: 'The name of the queue.' },
  },
  ({ Url, Secret: secret, Name }): QueueSettings => {
    const [access, name] = secret !== undefined ? [{ secret }, Name] : [Url && { url: Url.url }, Url?.name ?? Name];
    if (!access || name === undefined)
      throw new InvalidValueError("Set Secret and Name, or Url with the queue's name.");
    return { access, name };
  },
);
