import { existsSync } from 'node:fs';
import { DEFAULT_FILE, loadConfig, type Config } from '../config/load.js';
import type { FileStore } from '../core/model/ports.js';
import type { SecretReader } from '../core/model/secrets.js';
import type { Place } from '../core/model/settings.js';
import type { CredentialSource } from '../storage/identity.js';
import { Secrets } from '../storage/secrets.js';
import { Stores } from '../storage/stores.js';

/** What the library's calls take from `./landfall.yaml`. The file is read only if one of them needs it. */
export class LocalProject {
  private loaded?: { config?: Config };

  constructor(
    private readonly credential: CredentialSource,
    private readonly vaultUrl?: string,
  ) {}

  /** The project's `Bronze`, or else the current directory. */
  get bronze(): Place {
    return this.config?.bronze ?? { kind: 'folder', path: process.cwd() };
  }

  get secrets(): SecretReader {
    return new Secrets(this.vaultUrl ?? this.config?.vaultUrl, this.credential);
  }

  open(place: Place): FileStore {
    const needsSecret = place.kind === 'blob' && 'secret' in place.access;
    return new Stores(needsSecret ? this.secrets : new Secrets(undefined, this.credential), this.credential).own(place);
  }

  private get config(): Config | undefined {
    this.loaded ??= {
      config: existsSync(DEFAULT_FILE)
        ? loadConfig(DEFAULT_FILE, { bronzeOptional: true, mayBeEmpty: true })
        : undefined,
    };
    return this.loaded.config;
  }
}
