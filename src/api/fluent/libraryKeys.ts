import { ARCHIVE_KEYS } from '../../config/archiveKeys.js';
import { innerFolder, vault } from '../../config/places.js';
import { Section, type Values } from '../../config/section.js';
import { tokenAddress } from '../../config/stepKeys.js';
import * as types from '../../config/valueTypes.js';

/** `/Log/log.csv`, `Log/log.csv` and `Files/Log/log.csv` are the same place in the lakehouse. */
const inFiles = types.scalar('path', (value) =>
  ['Files', innerFolder(value.replace(/^\.\//, '')).replace(/^Files(\/|$)/i, '')].filter(Boolean).join('/'),
);

export const LOGGING_LEVELS = ['DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL'] as const;
export type LoggingLevel = (typeof LOGGING_LEVELS)[number];

const tenant = types.scalar('tenant', (value) => {
  if (/^[a-z\d][a-z\d.-]*$/i.test(value)) return value;
  throw new types.InvalidValueError("This takes a tenant's id, or a domain such as contoso.onmicrosoft.com.");
});

const service = (url: string, meaning: string) => ({ type: tokenAddress(url), default: url, meaning });

const KEYS = {
  /** Both paths are in the lakehouse's `Files`. Without them, no log is written. */
  logPath: { type: inFiles, meaning: 'The log of all loads.' },
  errorLogPath: { type: inFiles, meaning: 'The log of their errors.' },
  loggingLevel: { type: types.oneOf(...LOGGING_LEVELS), default: 'INFO', meaning: 'The lowest level in `logPath`.' },
  /** In the lakehouse's `Files`. Default: `archive`, in the glob's folder. */
  archiveFolder: { type: inFiles, meaning: 'Where loaded files are moved.' },
  MoveFilesToArchive: ARCHIVE_KEYS.MoveFilesToArchive,
  ArchiveFilePattern: ARCHIVE_KEYS.ArchiveFilePattern,
  /** Default: the `Keyvault` of ./landfall.yaml, or else the environment. */
  keyVaultUrl: { type: vault, meaning: 'Where secrets are read.' },
  /** The secrets with the client id and the client secret of an app that may read SharePoint. */
  loginKVSecretName: { type: types.secretName, meaning: "The secret with an app's client id." },
  passwordKVSecretName: { type: types.secretName, meaning: "The secret with that app's client secret." },
  /** Default: `NAME.onmicrosoft.com` for a site on `NAME.sharepoint.com`. */
  tenant: { type: tenant, meaning: "The app's tenant." },
  graphUrl: service('https://graph.microsoft.com', 'Graph.'),
  loginUrl: service('https://login.microsoftonline.com', 'Entra.'),
} satisfies types.Settings;

/** What a load needs besides its table's settings. The other options are keys of an object. */
export const LIBRARY_KEYS = new Section(KEYS);
export type LibraryValues = Values<typeof KEYS>;
