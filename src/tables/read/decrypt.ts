import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import * as openpgp from 'openpgp';
import { LoadError } from '../../core/model/loads.js';
import type { ReadTools } from '../../core/model/readTools.js';
import { describeError, LandfallError } from '../../core/util/errors.js';
import { listSome } from '../../core/util/text.js';
import { PromiseCache } from '../../storage/promiseCache.js';
import { bytesOf } from './fileBytes.js';
import { fileError } from './messages.js';
import type { LocalFile } from './rows.js';

type Decryption = NonNullable<ReadTools['decryption']>;

const READ_BYTES = 256 * 1024;
const ARMOR_START = '-----BEGIN PGP ';

/** By a key's text and the passphrases. Unlocking is slow by design. */
const unlocked = new PromiseCache<openpgp.PrivateKey[]>();

/** The library's messages are left out, because they could quote the secret. */
async function unlock(
  name: string,
  armoredKeys: string,
  passphrases: readonly string[],
): Promise<openpgp.PrivateKey[]> {
  const keys = await openpgp.readPrivateKeys({ armoredKeys }).catch(() => {
    const what = armoredKeys.includes('PUBLIC KEY') ? 'a public key' : 'no private PGP key';
    const message = `the secret "${name}" holds ${what}: store the output of gpg --armor --export-secret-keys, with its line breaks`;
    throw new LandfallError(message, { cause: 'secret_invalid' });
  });
  const tries = keys.map(async (privateKey) => {
    if (privateKey.isDecrypted()) return privateKey;
    return Promise.any(passphrases.map((passphrase) => openpgp.decryptKey({ privateKey, passphrase }))).catch(() => {
      const message = `the key in the secret "${name}" is encrypted, and the passphrase in PassphraseSecret is missing or wrong`;
      throw new LandfallError(message, { cause: 'passphrase_wrong' });
    });
  });
  return Promise.all(tries);
}

/** They may be corrected or rotated before the next try. */
function forgetSecrets({ secrets, keySecrets, passphraseSecrets }: Decryption): void {
  for (const name of [...keySecrets, ...passphraseSecrets]) secrets.forget(name);
}

export async function privateKeysOf(decryption: Decryption): Promise<openpgp.PrivateKey[]> {
  const { secrets, keySecrets, passphraseSecrets } = decryption;
  try {
    const passphrases = await Promise.all(passphraseSecrets.map((name) => secrets.read(name)));
    const keys = keySecrets.map(async (name) => {
      // An environment file cannot hold a line break.
      const text = (await secrets.read(name)).replaceAll('\\n', '\n');
      return unlocked.get(JSON.stringify([text, passphrases]), () => unlock(name, text, passphrases));
    });
    return (await Promise.all(keys)).flat();
  } catch (error) {
    forgetSecrets(decryption);
    throw error;
  }
}

/** As `gpg --list-keys --keyid-format long` prints them. */
export const describeKeyIds = (ids: readonly openpgp.KeyID[]): string =>
  listSome(ids, (id) => id.toHex().toUpperCase());

/** The library stops at the end of the first. */
async function refuseSecondMessage(file: LocalFile): Promise<void> {
  let [tail, messages] = ['', 0];
  for await (const bytes of bytesOf(file)) {
    const text = tail + bytes.toString('latin1');
    messages += text.split(ARMOR_START).length - 1;
    tail = text.slice(1 - ARMOR_START.length);
  }
  if (messages > 1)
    throw fileError(file, undefined, `It has ${messages} PGP messages. Ask the supplier for one in each file.`);
}

/**
 * Yields the plain bytes. The integrity check comes at the end, so none of them may be used before that. A signature is
 * not verified.
 */
export async function* decrypted(
  file: LocalFile,
  isArmored: boolean,
  decryption: Decryption,
): AsyncGenerator<Uint8Array> {
  const decryptionKeys = await privateKeysOf(decryption);
  if (isArmored) await refuseSecondMessage(file);
  const config = { allowUnauthenticatedStream: true };
  const stored = createReadStream(file.path, { highWaterMark: READ_BYTES });
  const bytes = Readable.toWeb(stored) as ReadableStream<Uint8Array>;
  try {
    const message = await (isArmored
      ? openpgp.readMessage({ armoredMessage: bytes.pipeThrough(new TextDecoderStream()), config })
      : openpgp.readMessage({ binaryMessage: bytes, config }));
    const [recipients, own] = [message.getEncryptionKeyIDs(), decryptionKeys.flatMap((key) => key.getKeyIDs())];
    if (recipients.length === 0)
      throw fileError(
        file,
        undefined,
        'It is only signed, or has a password in place of a key. Ask the supplier to encrypt it with your public key.',
      );
    if (!recipients.some((id) => own.some((each) => id.equals(each, true)))) {
      forgetSecrets(decryption);
      const ours = `DecryptionKeySecret has only ${describeKeyIds(own)}`;
      const advice = 'Add that key to DecryptionKeySecret, or send the supplier your public key.';
      throw fileError(
        file,
        undefined,
        `It is encrypted for the key ${describeKeyIds(recipients)}, and ${ours}. ${advice}`,
      );
    }
    yield* (await openpgp.decrypt({ message, decryptionKeys, format: 'binary', config }))
      .data as AsyncIterable<Uint8Array>;
  } catch (error) {
    if (error instanceof LoadError) throw error;
    if (describeError(error).includes('is not authenticated'))
      throw fileError(
        file,
        undefined,
        'It has no integrity check (MDC), so damage would go unnoticed. Ask the supplier to switch that on.',
      );
    const reason = describeError(error).replace(/^Error decrypting message: |\.$/g, '');
    throw fileError(
      file,
      undefined,
      `It cannot be decrypted, so it may be damaged or cut off: ${reason}. Ask the supplier to send it again.`,
    );
  } finally {
    stored.destroy();
  }
}
