import { LandfallError, UsageError } from '../../../core/util/errors.js';
import { SecretMask } from '../../../core/util/redact.js';
import { tokenFor } from '../../../storage/jsonApi.js';
import type { InputContext } from '../runLoad.js';
import { requestJson } from './graph.js';

const MAX_REASON_CHARACTERS = 1000;

/** A token for Graph: of the app that `config.security` names, or else of the Entra identity. */
export async function graphToken(site: URL, { settings, project, credential, signal }: InputContext): Promise<string> {
  const { loginKVSecretName: idName, passwordKVSecretName: secretName, graphUrl, loginUrl } = settings;
  const scope = `${graphUrl}/.default`;
  if (idName === undefined && secretName === undefined) return tokenFor('Graph', scope, credential, signal);
  if (idName === undefined || secretName === undefined)
    throw new UsageError('set both loginKVSecretName and passwordKVSecretName, or neither to use an Entra identity');

  const [, name] = /^(.+?)(?:-my)?\.sharepoint\.com$/.exec(site.hostname) ?? [];
  const tenant = settings.tenant ?? (name && `${name}.onmicrosoft.com`);
  if (!tenant) throw new UsageError(`${site.hostname} does not show the tenant, so set the option tenant`);
  const { secrets } = project;
  const [id, secret] = [await secrets.read(idName), await secrets.read(secretName)];
  if (id.includes('@')) {
    throw new UsageError(
      `the secret "${idName}" holds a user's name, and Landfall signs in as an app. Register one with Sites.Read.All, and put its client id and client secret in the two secrets`,
    );
  }
  const body = new URLSearchParams({ grant_type: 'client_credentials', client_id: id, client_secret: secret, scope });
  const answer: { access_token?: string } = await requestJson(
    `${loginUrl}/${tenant}/oauth2/v2.0/token`,
    { method: 'POST', body },
    signal,
  ).catch((error: unknown) => {
    // Entra quotes an id that it does not know, which is the password if the two secrets are swapped.
    const mask = new SecretMask();
    for (const value of [id, secret]) mask.add(value);
    throw error instanceof LandfallError ? new LandfallError(mask.apply(error.message, MAX_REASON_CHARACTERS)) : error;
  });
  if (!answer.access_token) throw new LandfallError(`${loginUrl} gave no token`);
  return answer.access_token;
}
