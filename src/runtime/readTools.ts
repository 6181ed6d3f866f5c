import { resolve } from 'node:path';
import { LoadError } from '../core/model/loads.js';
import type { ReadTools } from '../core/model/readTools.js';
import type { ObjectSettings } from '../core/model/settings.js';
import { runConvertScript } from '../effects/scripts/runScript.js';
import type { Resources } from './resources.js';

export function readToolsOf(
  { secrets, logger }: Pick<Resources, 'secrets' | 'logger'>,
  { id, decryption, convertScript }: ObjectSettings,
): ReadTools {
  return {
    decryption: decryption && { ...decryption, secrets },
    // An earlier delivery is read again with the script that it was loaded with.
    async convert(name, input, signal) {
      if (!convertScript)
        throw new LoadError(`A delivery was loaded with the ConvertScript ${name}. To read it, set that again.`);
      const script = { ...convertScript, name, path: resolve(convertScript.folder, name) };
      await runConvertScript(script, input, { secrets, logger, fields: { object: id }, signal });
    },
  };
}
