import type { SecretReader } from './secrets.js';

/** The names of the secrets that open PGP files. Any passphrase may belong to any key. */
export interface DecryptionSettings {
  keySecrets: readonly string[];
  passphraseSecrets: readonly string[];
}

/** What a `ConvertScript` gets in its task. */
export interface ConvertInput {
  /** At the supplier. */
  fileName: string;
  inputPath: string;
  outputDir: string;
}

/** What reading a file may need of the running process. */
export interface ReadTools {
  decryption?: DecryptionSettings & { secrets: SecretReader };
  /** Runs the script of this name. */
  convert(script: string, input: ConvertInput, signal?: AbortSignal): Promise<void>;
}
