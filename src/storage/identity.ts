import type { TokenCredential } from '@azure/identity';

export type CredentialSource = () => Promise<TokenCredential>;

/** Builds the credential only when a setting needs it, because by default it calls the cloud's metadata address. */
export function lazyCredential(given?: TokenCredential): CredentialSource {
  let credential = given && Promise.resolve(given);
  return () => (credential ??= import('@azure/identity').then((sdk) => new sdk.DefaultAzureCredential()));
}
