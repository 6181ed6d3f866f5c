import type { Logger } from '../core/model/ports.js';

/** An Azure `TokenCredential`, written out so that a user's compiler need not read the SDKs' types. */
interface Credential {
  getToken(scopes: string | string[]): Promise<{ token: string; expiresOnTimestamp: number } | null>;
}

export interface RuntimeOptions {
  /** Replaces the JSON log on standard error. A pino logger fits. */
  logger?: Logger;
  /** Replaces `DefaultAzureCredential`. */
  credential?: Credential;
}
