- Name: no_files is emitted once, until files have come and gone
  Settings: &orders { SourceTable: orders.csv }
  From: 2026-03-02 06:00
  Timeline:
    - { At: 06:10, Deleted: orders.csv }
    - { At: 06:20, Arrives: orders.csv }
    - { At: 06:30, Deleted: orders.csv }
  Expect:
    - { At: 06:00, Type: no_files }
    - { At: 06:20:05, Type: pull, Reason: first_run }
    - { At: 06:30:05, Type: no_files }

- Name: A snapshot waits for ExpectedFiles new versions
  Settings: { SourceTable: parts, SourceFilter: ^part, ExpectedFiles: 2 }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: part1.csv }
    - { At: 06:10, Arrives: part2.csv }
    - { At: 07:00, Arrives: part1.csv, Size: 101 }
    - { At: 07:10, Arrives: part2.csv, Size: 101 }
  Expect:
    - { At: 06:10:05, Type: pull, Files: [part1.csv, part2.csv] }
    - { At: 07:10:05, Type: pull, Reason: changed, Files: [part1.csv, part2.csv] }

- Name: A snapshot waits for a marker as new as its files, and leaves the marker
  Settings: { SourceTable: parts, SourceFilter: ^part, CompletionMarker: ^_SUCCESS$ }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: part1.csv }
    - { At: 06:10, Arrives: _SUCCESS, Size: 0 }
    - { At: 07:00, Arrives: part1.csv, Size: 101 }
    - { At: 07:10, Arrives: _SUCCESS, Size: 0 }
  Expect:
    - { At: 06:10:05, Type: pull, Files: [part1.csv] }
    - { At: 07:10:05, Type: pull, Files: [part1.csv] }

- Name: With skipping off, equal content is pulled again
  Settings: *orders
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, Content: a }
    - { At: 07:00, Arrives: orders.csv, Content: a }
    - { At: 08:00, Arrives: orders.csv, Content: b }
  Expect:
    - { Type: pull, Reason: first_run }
    - { Type: pull, Reason: redelivered }
    - { Type: pull, Reason: changed }

- Name: With skipping on, the MD5 decides, and a file whose MD5 is not known is pulled
  Settings: &skipping { <<: *orders, BronzeSkipIfSourceUnchanged: true }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, MD5: 0cc175b9c0f1b6a831c399e269772661 }
    - { At: 07:00, Arrives: orders.csv, Content: a }
    - { At: 08:00, Arrives: orders.csv, Content: b }
    - { At: 09:00, Arrives: orders.csv }
    - { At: 10:00, Arrives: orders.csv, Size: 101 }
  Expect:
    - { At: 06:00:05, Type: pull }
    - { At: 07:00:05, Type: skip, Basis: md5 }
    - { At: 08:00:05, Type: pull, Reason: changed }
    - { At: 09:00:05, Type: pull, Reason: changed }
    - { At: 10:00:05, Type: pull, Reason: changed }

- Name: A file without an MD5 is read, which shows a change that keeps the size
  Settings: *skipping
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, Content: a, MD5: none }
    - { At: 07:00, Arrives: orders.csv, Content: a, MD5: none }
    - { At: 08:00, Arrives: orders.csv, Content: b, MD5: none }
  Expect:
    - { Type: pull }
    - { Type: skip, Basis: md5 }
    - { Type: pull, Reason: changed }

- Name: A skip names its weakest basis, and a name added is a change
  Settings: { <<: *skipping, SourceFilter: ^part, UnchangedCheck: metadata }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: part1.csv, Content: a }
    - { At: 06:00, Arrives: part2.csv }
    - { At: 06:10, Arrives: part1.csv, Content: a }
    - { At: 06:20, Arrives: part2.csv }
    - { At: 06:30, Arrives: part3.csv }
  Expect:
    - { Type: pull }
    - { At: 06:10:05, Type: skip, Basis: md5 }
    - { At: 06:20:05, Type: skip, Basis: size }
    - { At: 06:30:05, Type: pull, Reason: changed, Files: [part1.csv, part2.csv, part3.csv] }

- Name: A forced load comes on the tick and restarts its clock; the next ordinary pull resolves its report
  Settings: { <<: *skipping, BronzeMaxUnchangedHours: 24, BronzeMaxFileAgeHours: off }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, Content: a }
    - { At: 18:00, Arrives: orders.csv, Content: a }
    - { At: 2026-03-04 06:00, Arrives: orders.csv, Content: b }
  Expect:
    - { Type: pull }
    - { Type: skip }
    - { At: 2026-03-03 06:01, Type: pull, Reason: unchanged_expired }
    - { At: 06:01, Type: report, Kind: unchanged_expired, State: firing, Severity: warning }
    - { At: 2026-03-04 06:00:05, Type: pull, Reason: changed }
    - { At: 06:00:05, Type: report, Kind: unchanged_expired, State: resolved }

- Name: Each version of an incremental file is pulled once, and a known MD5 is always skipped
  Settings: { SourceTable: sales, SourceFilter: ^sales, PullMode: incremental }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: sales1.csv, Content: a }
    - { At: 07:00, Arrives: sales2.csv, Content: b }
    - { At: 08:00, Arrives: sales3.csv, Content: c }
    - { At: 08:00, Arrives: sales1.csv, Content: a }
    - { At: 09:00, Arrives: sales2.csv, Content: corrected }
  Expect:
    - { Type: pull, Files: [sales1.csv] }
    - { Type: pull, Files: [sales2.csv] }
    - { At: 08:00:05, Type: skip, Basis: md5, Files: [sales1.csv] }
    - { At: 08:00:05, Type: pull, Files: [sales3.csv] }
    - { Type: pull, Files: [sales2.csv] }

- Name: Bytes that disagree with their Content-MD5 land, and are quarantined until a good delivery follows
  Settings: *orders
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, Content: b, MD5: 0cc175b9c0f1b6a831c399e269772661 }
    - { At: 07:00, Arrives: orders.csv, Content: c }
  Expect:
    - { At: 06:00:05, Type: pull }
    - { At: 06:00:05, Type: report, Kind: checksum_mismatch, State: firing }
    - { At: 06:00:05, Type: report, Kind: quarantined, State: firing }
    - { At: 07:00:05, Type: pull }
    - { At: 07:00:05, Type: report, Kind: checksum_mismatch, State: resolved }
    - { At: 07:00:05, Type: report, Kind: quarantined, State: resolved }
