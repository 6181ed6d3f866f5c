import type { Logger } from '../core/model/ports.js';

/** An Azure `TokenCredential`, spelt out so that a user's compiler need not read the SDKs' types. */
interface Credential {
  getToken(scopes: string | string[]): Promise<{ token: string; expiresOnTimestamp: number } | null>;
}

export interface RuntimeOptions {
  /** Takes the place of the JSON log on standard error. A pino logger fits. */
  logger?: Logger;
  /** Takes the place of `DefaultAzureCredential`. */
  credential?: Credential;
}
