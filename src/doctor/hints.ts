import type { Config } from '../config/load.js';
import { describeSource, type ObjectSettings, type Place } from '../core/model/settings.js';
import { ACCESS_REFUSED, NETWORK_FAILURE } from '../storage/azureErrors.js';
import type { SourceProbe } from '../streams/sources/eventSource.js';
import { placeAuth, sourceAuth, type Probe, type Subject } from './probe.js';

type Target = Pick<Probe, 'subject' | 'auth'>;
type Hint = string | ((target: Target) => string);

const SETTINGS: Record<Subject, string> = {
  secret: 'Keyvault',
  source: 'StorageAccount (or the connection string), Container and SourceFolder',
  bronze: 'Bronze',
  state: 'State',
  key: 'DecryptionKeySecret and PassphraseSecret',
  script: 'the script, and its name in ScriptName or PostBronzeScript (and Python, for a .py file)',
  tables: 'Bronze and State',
  notebook: 'Notebook, Workspace and FabricApiUrl',
  pipeline: 'Pipeline, Workspace and FabricApiUrl',
  lakehouse: 'RefreshSqlEndpoint and FabricApiUrl',
};

const WORKSPACE_ROLE = 'Give the identity the role "Contributor" in that workspace';

function afterRefusal({ subject, auth }: Target): string {
  const reads = subject === 'source';
  if (subject === 'notebook' || subject === 'pipeline' || subject === 'lakehouse')
    return `${WORKSPACE_ROLE}, and let the tenant allow service principals to use Fabric APIs.`;
  if (auth === 'onelake') {
    return 'Give the identity the role "Contributor" in the Fabric workspace, and let the tenant allow apps outside Fabric to reach OneLake.';
  }
  if (auth === 'identity') {
    return `Give the identity the role "Storage Blob Data ${reads ? 'Reader' : 'Contributor'}" on the container.`;
  }
  const rights = reads ? 'read and list' : 'read, list, create, write and delete';
  return `Put a current connection string in the secret. A SAS needs the rights to ${rights}.`;
}

const network = ({ subject }: Target) =>
  `Check ${SETTINGS[subject]}, and that DNS and the firewall let this machine reach it.`;

/** For the sign-in or the secret that any probe may need. In both lists, the first match is used. */
const CREDENTIAL_HINTS: [RegExp, string][] = [
  [
    /no Entra identity could sign in/,
    'Give the host a managed identity (with AZURE_CLIENT_ID if it is user-assigned), set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, or run az login.',
  ],
  [/ is missing: set LANDFALL_SECRET_/, 'Set that variable, or Keyvault.'],
  [/the secret "\S+" (is missing from|in) the vault/, 'Give the secret a value in the vault, or correct its name.'],
  [
    /the secret "\S+" does not hold/,
    'Put the whole connection string or SAS URL in the secret, as the Azure portal shows it.',
  ],
  [/holds a SAS that expired/, 'Put a new SAS in the secret.'],
  [
    /the secret "\S+" holds a SAS URL/,
    'Correct the name in the configuration, or put the right SAS URL in the secret.',
  ],
  [/the address in the secret/, 'Put the whole address in the secret.'],
  [/the identity sees no/, `${WORKSPACE_ROLE}, or correct the names.`],
  [
    /Tables\/.*, and belongs in /,
    'Set TableName to the folder that the table belongs in, and remove TableSchema. It is then built there, and you can delete the old one.',
  ],
  [
    /would both load Tables\/|so Landfall cannot (read|write to) it/,
    'Set TableName to a table that Landfall can create.',
  ],
  [/SecretDisabled|disabled secret/, 'Enable the secret in the vault.'],
  [
    /ForbiddenByFirewall|Client address is not authorized|Public network access is disabled/,
    "Let this machine through the vault's firewall.",
  ],
  [
    /did not give the secret.*HTTP 40[13]/,
    'Give the identity the role "Key Vault Secrets User" on the vault, or Get on secrets in its access policy.',
  ],
  [/did not give the secret/, network({ subject: 'secret', auth: 'identity' })],
];

const STORE_HINTS: [RegExp, Hint][] = [
  [/KeyBasedAuthenticationNotPermitted/, 'The account takes no keys. Reach it by its address, with an Entra identity.'],
  [/cannot create the missing container/, 'Create the container, or grant the right to create it on the account.'],
  [
    /AuthorizationFailure/,
    (target) => `${afterRefusal(target)} If that is so, let this machine through the account's firewall.`,
  ],
  [ACCESS_REFUSED, afterRefusal],
  [/BlobArchived/, 'Move the blob out of the archive tier, or leave it out with StartFrom.'],
  [/ContainerNotFound/, ({ subject }) => `Correct ${subject === 'source' ? 'Container' : SETTINGS[subject]}.`],
  [/the folder .* does not exist/, 'Create or mount the folder, or correct SourceFolder.'],
  [/EACCES|EPERM|EROFS/, ({ subject }) => `Let this user ${subject === 'source' ? 'read' : 'write in'} the folder.`],
  [/ENOSPC|EDQUOT/, 'Free space on the disk.'],
  [
    /only if absent|ENOTSUP|did not find the file|did not come back/,
    ({ subject }) => `Put ${SETTINGS[subject]} in a blob container, or on a file system with hard links.`,
  ],
  [NETWORK_FAILURE, network],
];

const SAVE_AGAIN = 'save the key in OpenSSH\'s default format with "ssh-keygen -p -f FILE".';

const SERVER_HINTS: [RegExp, string][] = [
  [/host key is not in HostKey/, 'Have the supplier confirm that fingerprint, and put it in HostKey.'],
  [
    /refused the login/,
    'Correct User or the secret. To keep the account from being locked, landfall run waits 15 to 60 minutes before it tries the same secret again.',
  ],
  [
    /passphrase is missing or wrong/,
    `Put the right one in the secret that PassphraseSecret names. If it is right, ${SAVE_AGAIN}`,
  ],
  [/is not a private key/, `Put the whole private key in the secret. If it is whole, ${SAVE_AGAIN}`],
  [
    /the folder .* does not exist|not a directory/,
    "Correct SourceFolder. Without a slash at its start, it begins at the login's folder.",
  ],
  [/the bucket is in the region/, 'Set Region to that.'],
  [/AuthorizationHeaderMalformed|Redirect|InvalidRegion/, "Set Region to the bucket's region."],
  [/NoSuchBucket|InvalidBucketName/, 'Correct Bucket.'],
  [/NoSuchKey/, "Give Endpoint without the bucket's name."],
  [/EPROTO/, 'Check the port in Endpoint, because that one does not speak HTTPS.'],
  [/RequestTimeTooSkewed/, "Correct this machine's clock."],
  [
    /is not KEY_ID:SECRET|InvalidAccessKeyId|SignatureDoesNotMatch|AuthorizationQueryParametersError/,
    'Put a current access key id and its secret key in the secret, with a colon between them.',
  ],
  [/InvalidObjectState/, 'Restore the file from the archive storage class, or leave it out with StartFrom.'],
  [/denies access/, 'Check SourceFolder, and ask the supplier for the rights to list and read it.'],
  [/HTTP 40[13]/, 'Check Bucket and the secret, and ask the supplier for the rights s3:ListBucket and s3:GetObject.'],
  [
    /./,
    'Check Host and Port, or Endpoint and Region, and that DNS and the firewalls let this machine reach the server.',
  ],
];

const firstMatch = <T>(hints: [RegExp, T][], failure: string): T | undefined =>
  hints.find(([pattern]) => pattern.test(failure))?.[1];

/** The role to grant or the setting to check after a failure. */
export function hintFor(probe: Target | SourceProbe, failure: string): string {
  const credentialHint = firstMatch(CREDENTIAL_HINTS, failure);
  if ('hint' in probe) return credentialHint ?? probe.hint(failure);
  const hints = probe.auth === 'server' ? SERVER_HINTS : STORE_HINTS;
  const known = probe.subject === 'script' ? undefined : (credentialHint ?? firstMatch<Hint>(hints, failure));
  const hint = known ?? `Check ${SETTINGS[probe.subject]}.`;
  return typeof hint === 'string' ? hint : hint(probe);
}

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

/** The message of `bronze_unreachable`. What OneLake answers for a paused capacity is not known, so it may be any cause. */
export function describeBronzeOutage(bronze: Place, cause: string): string {
  const auth = placeAuth(bronze);
  const paused = auth === 'onelake' ? 'Resume the Fabric capacity if it is paused. If it is running: ' : '';
  const hint = hintFor({ subject: 'bronze', auth }, cause);
  return `Bronze is unreachable: ${cause.replace(/\.?$/, '.')} Pulls and loads wait until it answers. ${paused}${hint}`;
}
