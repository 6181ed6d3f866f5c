# The project of compose.yaml. Put orders.csv in inbox/, and it lands in the volume.
Bronze: /data/lakehouse
State: /data/state
Http: { Secret: page-key }
TickSeconds: 10
Connections:
  - ConnectionName: trial
    ConnectionType: folder
    SourceFolder: inbox
    ReconcileMinutes: 0.25 # A shared folder does not always report file changes.
Objects:
  - Connection: trial
    SourceTable: orders.csv
    BronzeMaxFileAgeHours: 0.05 # Three minutes, to show what a late delivery looks like.
    BronzeLoadViolationAction: continue
