# With Settings, a scenario needs no configuration.
Name: With UnchangedCheck metadata, skipping misses a change that keeps the size
Settings:
  SourceTable: rates.csv
  BronzeSkipIfSourceUnchanged: true
  UnchangedCheck: metadata
Timeline:
  - { At: 2026-03-02 06:00, Arrives: rates.csv, Size: 640, Content: first, MD5: none }
  - { At: 07:00, Arrives: rates.csv, Size: 640, Content: corrected, MD5: none }
Expect:
  - { Type: pull }
  - { Type: skip, Basis: size }
