export interface SecretReader {
  read(name: string): Promise<string>;
  /** The next `read` asks the vault again. */
  forget(name: string): void;
}
