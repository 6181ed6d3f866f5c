- Name: Only the last dump is pulled, and those before it are history
  Settings: &dumps { SourceTable: cust, SourceFilter: ^cust_\d+\.csv$, PullMode: latest }
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: cust_20260302.csv }
    - { At: 05:00:01, Arrives: cust_20260301.csv }
    - { At: 2026-03-03 05:00, Arrives: cust_20260303.csv }
    - { At: 09:00, Arrives: cust_20260303.csv, Size: 101 }
  Expect:
    - { Type: pull, Files: [cust_20260302.csv] }
    - { Type: pull, Reason: changed, Files: [cust_20260303.csv] }
    - { Type: pull, Files: [{ Name: cust_20260303.csv, Size: 101 }] }

- Name: An older dump that comes late is reported, and meets no deadline
  Settings: { <<: *dumps, ExpectedBy: 0 6 * * * }
  Timeline: &late
    - { At: 2026-03-02 05:00, Arrives: cust_20260302.csv }
    - { At: 2026-03-03 05:00, Arrives: cust_20260301.csv }
    - { At: 07:00, Arrives: cust_20260303.csv }
  Expect: &reported
    - { Type: pull }
    - { At: 2026-03-03 05:00:05, Type: report, Kind: out_of_order, Files: [cust_20260301.csv] }
    - { At: 06:00, Type: report, Kind: overdue }
    - { Type: pull, Files: [cust_20260303.csv] }
    - { Type: report, Kind: overdue, State: resolved }
    - { Type: report, Kind: out_of_order, State: resolved }

- Name: Also when the newer one has been archived
  Settings: { <<: *dumps, ExpectedBy: 0 6 * * *, MoveFilesToArchive: true }
  Timeline: *late
  Expect: *reported

- Name: Deleting the last dump brings no older one back
  Settings: *dumps
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: cust_20260301.csv }
    - { At: 05:00, Arrives: cust_20260302.csv }
    - { At: 06:00, Deleted: cust_20260302.csv }
    - { At: 07:00, Arrives: cust_20260301.csv, Size: 101 }
  Expect:
    - { Type: pull, Files: [cust_20260302.csv] }
    - { At: 07:00:05, Type: report, Kind: out_of_order }

- Name: Old dumps that are synchronised again raise nothing
  Settings: *dumps
  Timeline:
    - { At: 2026-03-01 05:00, Arrives: cust_20260301.csv, MD5: '0cc175b9c0f1b6a831c399e269772661' }
    - { At: 2026-03-02 05:00, Arrives: cust_20260302.csv, MD5: '92eb5ffee6ae2fec3ad71c777531578f' }
    - { At: 05:10, Arrives: cust_20260301.csv, MD5: '0cc175b9c0f1b6a831c399e269772661' }
  Expect:
    - { Type: pull }
    - { Type: pull }

- Name: A dump with the same bytes under a new name is skipped, and is then the latest
  Settings: { <<: *dumps, BronzeSkipIfSourceUnchanged: true }
  Timeline:
    - { At: 2026-03-01 05:00, Arrives: cust_20260301.csv, MD5: '0cc175b9c0f1b6a831c399e269772661' }
    - { At: 2026-03-03 05:00, Arrives: cust_20260303.csv, MD5: '0cc175b9c0f1b6a831c399e269772661' }
    - { At: 06:00, Arrives: cust_20260302.csv, MD5: '92eb5ffee6ae2fec3ad71c777531578f' }
  Expect:
    - { Type: pull }
    - { Type: skip, Basis: md5 }
    - { Type: report, Kind: out_of_order }

- Name: An empty dump is held until the next
  Settings: *dumps
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: cust_20260302.csv, Size: 0 }
    - { At: 2026-03-03 05:00, Arrives: cust_20260303.csv }
  Expect:
    - { Type: hold, Reason: empty }
    - { Type: report, Kind: held }
    - { Type: pull, Files: [cust_20260303.csv] }
    - { Type: report, Kind: held, State: resolved }

- Name: The last complete folder is the delivery
  Settings: &folders
    SourceTable: cust
    SourceFilter: ^part
    PullMode: latest
    Subfolders: true
    CompletionMarker: ^_SUCCESS$
    ExpectedBy: 0 6 * * *
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: 0302/part-1.csv }
    - { At: 05:00, Arrives: 0302/nl/part-2.csv, Size: 0 }
    - { At: 05:00, Arrives: tmp/part-1.csv }
    - { At: 05:00:01, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 2026-03-03 05:00, Arrives: 0303/part-1.csv }
    - { At: 05:30, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 06:30, Arrives: 0303/part-2.csv }
    - { At: 06:31, Arrives: 0303/_SUCCESS, Size: 0 }
    - { At: 08:00, Arrives: 0301/part-1.csv }
  Expect:
    - { Type: pull, Files: [0302/nl/part-2.csv, 0302/part-1.csv] }
    - { At: 2026-03-03 06:00, Type: report, Kind: overdue, Cause: partial_delivery }
    - { At: 06:31:05, Type: pull, Files: [0303/part-1.csv, 0303/part-2.csv] }
    - { Type: report, Kind: overdue, State: resolved }
    - { Type: report, Kind: out_of_order, Files: [0301/part-1.csv] }

- Name: ExpectedFiles can complete a folder too
  Settings: { SourceTable: cust, SourceFilter: csv$, PullMode: latest, Subfolders: true, ExpectedFiles: 2 }
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: 0302/a.csv }
    - { At: 05:00, Arrives: 0303/a.csv }
    - { At: 05:10, Arrives: 0302/b.csv }
    - { At: 05:20, Arrives: 0303/b.csv }
  Expect:
    - { At: 05:10:05, Type: pull, Files: [0302/a.csv, 0302/b.csv] }
    - { At: 05:20:05, Type: pull, Files: [0303/a.csv, 0303/b.csv] }

- Name: An older dump whose marker comes late is reported
  Settings:
    &marked { SourceTable: cust, SourceFilter: csv$, PullMode: latest, Subfolders: true, CompletionMarker: ^_SUCCESS$ }
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: 0301/a.csv }
    - { At: 05:10, Arrives: 0302/a.csv }
    - { At: 05:11, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 06:00, Arrives: 0301/_SUCCESS, Size: 0 }
  Expect:
    - { Type: pull, Files: [0302/a.csv] }
    - { At: 06:00:05, Type: report, Kind: out_of_order, Files: [0301/a.csv] }

- Name: A part that comes after its marker is reported until there is a new marker
  Settings: *marked
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: 0302/a.csv }
    - { At: 05:00, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 05:04, Arrives: 0302/b.csv }
    - { At: 06:00, Arrives: 0302/_SUCCESS, Size: 0 }
  Expect:
    - { Type: pull, Files: [0302/a.csv] }
    - { At: 05:14, Type: report, Kind: out_of_order, Files: [0302/b.csv] }
    - { Type: pull, Files: [0302/a.csv, 0302/b.csv] }
    - { Type: report, Kind: out_of_order, State: resolved }

- Name: A corrected part does not replace a dump whose other parts were archived
  Settings: { <<: *marked, MoveFilesToArchive: true }
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: 0302/a.csv }
    - { At: 05:00, Arrives: 0302/b.csv }
    - { At: 05:00, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 07:00, Arrives: 0302/b.csv, Size: 101 }
    - { At: 07:00, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 08:00, Arrives: 0302/a.csv }
    - { At: 08:00, Arrives: 0302/_SUCCESS, Size: 0 }
    - { At: 2026-03-03 05:00, Arrives: 0302/other.csv }
    - { At: 05:00, Arrives: 0302/_SUCCESS, Size: 0 }
  Expect:
    - { Type: pull }
    - { At: 07:10, Type: report, Kind: out_of_order, Message: move 0302/a.csv back }
    - { Type: pull, Files: [0302/a.csv, 0302/b.csv] }
    - { Type: report, Kind: out_of_order, State: resolved }
    - { Type: pull, Files: [0302/other.csv] }

- Name: The lock file of an open workbook is no dump
  Settings: { SourceTable: prices, SourceFilter: xlsx$, PullMode: latest }
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: p_0302.xlsx }
    - { At: 05:10, Arrives: ~$p_0302.xlsx }
    - { At: 05:20, Arrives: ._p_0302.xlsx }
  Expect:
    - { Type: pull, Files: [p_0302.xlsx] }

- Name: The first pull reports an earlier name that was written well after the last
  Settings: *dumps
  Timeline:
    - { At: 2026-03-02 05:00, Arrives: cust_9.csv, Modified: 2026-03-01 05:00 }
    - { At: 05:00, Arrives: cust_1.csv }
  Expect:
    - { Type: pull, Files: [cust_9.csv] }
    - { Type: report, Kind: out_of_order, Files: [cust_1.csv] }
