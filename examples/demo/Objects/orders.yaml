Connection: suppliers
SourceTable: orders.csv
BronzeSkipIfSourceUnchanged: true
BronzeMaxUnchangedHours: 168
LoadTable: true
