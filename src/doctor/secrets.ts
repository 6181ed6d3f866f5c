import { activeObjects, type Config } from '../config/load.js';
import { addressProblem } from '../core/model/sinkSettings.js';
import { causeOf, LandfallError } from '../core/util/errors.js';
import { Intake } from '../runtime/intake.js';
import type { Resources } from '../runtime/resources.js';
import type { EventSource } from '../streams/sources/eventSource.js';
import { PROBE_TIMEOUT_MS, withTimeout } from '../timeout.js';
import type { Probe } from './probe.js';

type Scheme = Parameters<typeof addressProblem>[1];

/** Every secret's name, with the scheme of the address that it should hold, if any. */
function secretsIn(config: Config, sources: readonly EventSource[]): Map<string, Scheme | undefined> {
  const secrets = new Map<string, Scheme | undefined>();
  const add = (name: string | undefined, scheme?: Scheme) => {
    if (name !== undefined) secrets.set(name, scheme ?? secrets.get(name));
  };
  const addIfNamed = (auth: object | undefined, scheme?: Scheme) =>
    add((auth as { secret?: string } | undefined)?.secret, scheme);

  for (const { access, server, decryption } of activeObjects(config)) {
    addIfNamed(access ?? server);
    for (const name of [decryption?.keySecrets, (decryption ?? server)?.passphraseSecrets].flat()) add(name);
  }
  for (const place of [config.bronze, config.state]) if (place?.kind === 'blob') addIfNamed(place.access);
  for (const user of [...sources, config.http]) for (const name of user?.secrets ?? []) add(name);
  for (const name of config.http?.operatorSecrets ?? []) add(name);
  addIfNamed(config.heartbeat?.address, 'http');
  for (const { target } of config.sinks) {
    if ('address' in target) addIfNamed(target.address, target.type === 'email' ? 'smtp' : 'http');
    if ('keySecret' in target) add(target.keySecret);
  }
  return secrets;
}

async function trySecret({ config, secrets }: Resources, name: string, scheme?: Scheme): Promise<string> {
  const value = await withTimeout(PROBE_TIMEOUT_MS, secrets.read(name));
  const problem = scheme && addressProblem(value, scheme);
  if (problem) throw new LandfallError(`the address in the secret "${name}" ${problem}`);
  return `read from ${config.vaultUrl ?? 'the environment'}`;
}

export const secretProbes = (resources: Resources, sources: readonly EventSource[]): Probe[] =>
  [...secretsIn(resources.config, sources)].map(([name, scheme]) => ({
    subject: 'secret',
    target: name,
    auth: 'identity',
    run: () => trySecret(resources, name, scheme),
  }));

/** One probe for each list of PGP keys, however many objects share it. */
export function decryptionProbes({ config, secrets }: Resources): Probe[] {
  const all = activeObjects(config).flatMap(({ decryption }) => decryption ?? []);
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()].map((decryption) => ({
    subject: 'key',
    target: decryption.keySecrets.join(', '),
    auth: 'identity',
    async run() {
      const { describeKeyIds, privateKeysOf } = await import('../tables/read/decrypt.js');
      const keys = await withTimeout(PROBE_TIMEOUT_MS, privateKeysOf({ ...decryption, secrets }));
      return `unlocked, with the ids ${describeKeyIds(keys.flatMap((key) => key.getKeyIDs()))}`;
    },
  }));
}

/** The errors for the secrets that `next` lacks. A vault that does not answer gives none, nor does what `running` lacks too. */
export async function newlyMissingSecrets(running: Resources, next: Resources): Promise<unknown[]> {
  const namesIn = (each: Resources) => secretsIn(each.config, new Intake(each, activeObjects(each.config)).sources);
  const errorOf = (each: Resources, name: string) =>
    trySecret(each, name).then(
      () => undefined,
      (error: unknown) => error,
    );
  const named = namesIn(running);
  const errors = [...namesIn(next).keys()].map(async (name) => {
    const error = await errorOf(next, name);
    return causeOf(error) !== 'secret_missing' || (named.has(name) && (await errorOf(running, name))) ? [] : [error];
  });
  return (await Promise.all(errors)).flat();
}
