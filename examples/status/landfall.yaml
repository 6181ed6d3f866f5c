# Twelve days of eight made-up feeds, for a look at the status page. See docs/status.md.
Defaults:
  ConnectionType: azblob
  KeyvaultSecretConnectionstring: supplier-storage
  Container: inbox
  BronzeMaxFileAgeHours: 26
Connections:
  - { ConnectionName: acme, SourceFolder: acme }
  - { ConnectionName: harbour, SourceFolder: harbour }
  - { ConnectionName: northwind, SourceFolder: northwind }
Objects:
  - { Connection: acme, SourceTable: orders.csv, ExpectedBy: '0 6 * * *' }
  - { Connection: acme, SourceTable: prices.csv, BronzeSkipIfSourceUnchanged: true }
  - { Connection: acme, SourceTable: stock.csv }
  - { Connection: harbour, SourceTable: shipments.csv, BronzeMaxFileAgeHours: 9 }
  - { Connection: harbour, SourceTable: customs.csv, BronzeMaxFileAgeCriticalHours: 48 }
  - { Connection: northwind, SourceTable: invoices.csv, ExpectedBy: '0 7 * * 1-5' }
  - { Connection: northwind, SourceTable: customers.csv, BronzeSkipIfSourceUnchanged: true }
  - { Connection: northwind, SourceTable: returns.csv, ExpectedBy: '0 8 * * *' }
Groups:
  - { Name: finance, Objects: [orders, invoices, returns] }
