# Lands files that are too large for one machine to load, and hands each pull to Spark. See docs/handoff.md.
Keyvault: kv-contoso
Bronze: abfss://Sales@onelake.dfs.fabric.microsoft.com/Bronze.Lakehouse
Connections:
  - ConnectionName: acme
    ConnectionType: azblob
    StorageAccount: acmedrop
    Container: exports
Objects:
  - Connection: acme
    SourceTable: sales
    SourceFilter: '^sales_.*\.csv$'
    PullMode: incremental
    BronzeMaxFileAgeHours: 26
    NotebookTimeout: 3600
    PostBronzeNotebook:
      Notebook: load_manifest
      Param001: bronze_sales
