import * as openpgp from 'openpgp';

/** A new key, and a function that encrypts for it. */
export async function pgpKey(passphrase?: string) {
  const { privateKey, publicKey } = await openpgp.generateKey({
    userIDs: { name: 'test' },
    passphrase,
    format: 'object',
  });
  async function encrypt(content: string | Uint8Array, format: 'binary' | 'armored' = 'binary'): Promise<Buffer> {
    const message = await openpgp.createMessage({ binary: Buffer.from(content) });
    return Buffer.from(await openpgp.encrypt({ message, encryptionKeys: publicKey, format } as never));
  }
  return { secret: privateKey.armor(), publicKey: publicKey.armor(), encrypt };
}
