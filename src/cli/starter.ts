export const INBOX = 'inbox';

/** The files that `landfall init` writes beside the main file. */
export const STARTER_FILES = {
  'Connections/local.yaml': `# A connection says where files arrive.
ConnectionName: local
ConnectionType: folder
SourceFolder: ../${INBOX} # A relative path starts at this file.

# For Azure Blob Storage, write these in place of the last two:
# ConnectionType: azblob
# StorageAccount: contosoinbox
# Container: inbox
`,
  'Objects/orders.yaml': `# An object is one file, or one set of files, that a supplier delivers again and again.
Connection: local
SourceTable: orders.csv

# For names that vary, add a regular expression:
# SourceFilter: '^orders_\\d{8}\\.csv$'
`,
  [`${INBOX}/orders.csv`]: 'order,product,quantity\n1001,bolts,250\n1002,washers,900\n',
  '.gitignore': `/.landfall/\n/${INBOX}/\n/lakehouse/\n`,
};

export const STARTER_MAIN = `# Connections/ and Objects/ beside this file are read too. \`landfall config options\` lists every setting.

# Where files land. For Fabric: abfss://WORKSPACE@onelake.dfs.fabric.microsoft.com/NAME.Lakehouse
Bronze: lakehouse

# For every connection and object that does not say otherwise.
Defaults:
  BronzeSkipIfSourceUnchanged: true # The same content does not land twice.
  # \`landfall run\` learns when each supplier delivers. \`landfall pull\` fails if a file is older than this:
  # BronzeMaxFileAgeHours: 26 # The default is 2.

# The status page, health checks and metrics:
# Http: { Port: 8080 }
`;
