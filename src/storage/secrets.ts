import type { SecretClient } from '@azure/keyvault-secrets';
import type { SecretReader } from '../core/model/secrets.js';
import { causeFrom, LandfallError } from '../core/util/errors.js';
import { isLoopback } from '../core/util/hosts.js';
import { REQUEST_TIMEOUT_MS, withTimeout } from '../timeout.js';
import { describeServiceError, serviceCauseOf, statusOf } from './azureErrors.js';
import type { CredentialSource } from './identity.js';
import { PromiseCache } from './promiseCache.js';

const MISSING = { cause: 'secret_missing' };

function fromEnvironment(name: string): string {
  const variable = `LANDFALL_SECRET_${name.toUpperCase().replaceAll('-', '_')}`;
  const value = process.env[variable];
  if (value) return value;
  throw new LandfallError(`the secret "${name}" is missing: set ${variable}, or name a Keyvault`, MISSING);
}

/** Secrets from Key Vault or, with no vault, from the environment. */
export class Secrets implements SecretReader {
  private readonly values = new PromiseCache<string>();
  private readonly clients = new PromiseCache<SecretClient>();

  constructor(
    private readonly vaultUrl: string | undefined,
    private readonly credential: CredentialSource,
  ) {}

  read(name: string): Promise<string> {
    return this.values.get(name, async () => {
      const value = this.vaultUrl === undefined ? fromEnvironment(name) : await this.fromVault(this.vaultUrl, name);
      return value.trim();
    });
  }

  forget(name: string): void {
    this.values.forget(name);
  }

  private async fromVault(url: string, name: string): Promise<string> {
    const { host, hostname } = new URL(url);
    const secret = await this.clients
      .get(url, async () => {
        const sdk = await import('@azure/keyvault-secrets');
        // The check keeps a token from going to a host that only claims to be a vault.
        return new sdk.SecretClient(url, await this.credential(), {
          disableChallengeResourceVerification: isLoopback(hostname),
          retryOptions: { maxRetries: 2, retryDelayInMs: 500 },
        });
      })
      .then((client) =>
        withTimeout(REQUEST_TIMEOUT_MS, ({ signal }) => client.getSecret(name, { abortSignal: signal })),
      )
      .catch((error: unknown) => {
        if (statusOf(error) === 404)
          throw new LandfallError(`the secret "${name}" is missing from the vault ${host}`, MISSING);
        const message = `the vault ${host} did not give the secret "${name}": ${describeServiceError(error)}`;
        throw new LandfallError(message, { cause: causeFrom('vault', serviceCauseOf(error)) });
      });
    if (!secret.value) throw new LandfallError(`the secret "${name}" in the vault ${host} is empty`, MISSING);
    return secret.value;
  }
}
