- Name: A burst of events is one check
  Settings: { SourceTable: parts, SourceFilter: '^part\d+\.csv$' }
  Timeline:
    - { At: 2026-03-02 06:00:00, Arrives: part10.csv }
    - { At: 06:00:04, Arrives: part2.csv }
    - { At: 06:00:08, Arrives: part1.csv }
  Expect:
    - { At: 06:00:13, Type: pull, Files: [part1.csv, part2.csv, part10.csv] }

- Name: A window that never goes quiet closes at WindowMaxSeconds
  Settings: { SourceTable: parts, SourceFilter: ^part, WindowQuietSeconds: 60, WindowMaxSeconds: 120 }
  Timeline:
    - { At: 2026-03-02 06:00:00, Arrives: part1.csv }
    - { At: 06:00:50, Arrives: part2.csv }
    - { At: 06:01:40, Arrives: part3.csv }
  Expect:
    - { At: 06:02:00, Type: pull, Files: [part1.csv, part2.csv, part3.csv] }

- Name: An event at the instant a window closes still joins it
  Settings: { SourceTable: parts, SourceFilter: ^part }
  Timeline:
    - { At: 2026-03-02 06:00:00, Arrives: part1.csv }
    - { At: 06:00:05, Arrives: part2.csv }
  Expect:
    - { At: 06:00:10, Type: pull, Files: [part1.csv, part2.csv] }

- Name: Only the folder itself counts, and the filter is case-sensitive
  Settings: { SourceTable: orders.csv, SourceFolder: in }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: old/orders.csv }
    - { At: 06:01, Arrives: /orders.csv }
    - { At: 06:02, Arrives: Orders.csv }
    - { At: 06:03, Arrives: /in/orders.csv }
  Expect:
    - { At: 06:00, Type: no_files }
    - { At: 06:03:05, Type: pull, Files: [orders.csv] }

- Name: A duplicate event and a late old one change nothing
  Settings: { SourceTable: orders.csv }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, ETag: new, Size: 2 }
    - { At: 06:10, Arrives: orders.csv, ETag: new, Size: 2, Modified: 06:00 }
    - { At: 06:20, Arrives: orders.csv, ETag: old, Size: 1, Modified: 05:00 }
    - { At: 06:30, Deleted: orders.csv, Modified: 05:30 }
  Expect:
    - { At: 06:00:05, Type: pull, Files: [{ Name: orders.csv, Size: 2 }] }

- Name: A listing finds a file whose event was lost
  Settings: { SourceTable: orders.csv }
  From: 2026-03-02 06:00
  Timeline:
    - { At: 06:15, Found: orders.csv, Modified: 06:02 }
  Expect:
    - { At: 06:00, Type: no_files }
    - { At: 06:15, Type: pull, Reason: first_run }

- Name: A check that finds a file just written waits out the quiet period
  Settings: { SourceTable: orders.csv }
  From: 2026-03-02 06:00:02
  Timeline:
    - { At: 06:00:00, Arrives: orders.csv }
  Expect:
    - { At: 06:00:05, Type: pull }

- Name: Files from before StartFrom do not match
  Settings: { SourceTable: sales, SourceFilter: ^sales, PullMode: incremental, StartFrom: 2026-03-02 }
  From: 2026-03-02 06:00
  Timeline:
    - { At: 2026-03-01 05:00, Arrives: sales1.csv }
    - { At: 2026-03-02 05:00, Arrives: sales2.csv }
  Expect:
    - { At: 06:00, Type: pull, Files: [sales2.csv] }
