import type { Config } from '../config/load.js';
import { describeSource, type ObjectSettings } from '../core/model/settings.js';
import { hintFor } from './hints.js';
import { sourceAuth } from './probe.js';

function describeAccount({ access, address }: ObjectSettings, connected = ''): string {
  if (!access) return '';
  if ('url' in access) return ` at ${access.url}`;
  const account = connected || address.account;
  return account
    ? ` in the account ${account} (secret ${access.secret})`
    : ` in the account of the secret ${access.secret}`;
}

/** The message of `source_unreachable`, with the advice that `doctor` would give. */
export function describeUnreachable(
  object: ObjectSettings,
  config: Config,
  account: string | undefined,
  cause: string,
): string {
  const hint = hintFor({ subject: 'source', auth: sourceAuth(object, config) }, cause);
  return `Cannot read ${describeSource(object)}${describeAccount(object, account)}: ${cause.replace(/\.?$/, '.')} ${hint}`;
}
