import type { TokenCredential } from '@azure/identity';
import type { SecretReader } from '../core/model/secrets.js';

export type CredentialSource = () => Promise<TokenCredential>;

/** The two ways to be let in to a service. */
export interface Credentials {
  secrets: SecretReader;
  credential: CredentialSource;
}

/** Builds the credential only when a setting needs it, because by default it calls the cloud's metadata address. */
export function lazyCredential(given?: TokenCredential): CredentialSource {
  let credential = given && Promise.resolve(given);
  return () => (credential ??= import('@azure/identity').then((sdk) => new sdk.DefaultAzureCredential()));
}
