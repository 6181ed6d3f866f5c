- Name: A set with a part left over from yesterday is held, until a good delivery
  Settings: &parts { SourceTable: parts, SourceFilter: ^part, BronzeMaxFileAgeHours: 20 }
  Timeline: &leftover
    - { At: 2026-03-02 06:00, Arrives: part1.csv }
    - { At: 06:00, Arrives: part2.csv }
    - { At: 2026-03-03 06:00, Arrives: part1.csv, Size: 101, ETag: second }
    - { At: 06:30, Arrives: part1.csv, Size: 101, ETag: second, Modified: 06:00 }
    - { At: 07:00, Arrives: part2.csv, Size: 101 }
  Expect:
    - { At: 06:00:05, Type: pull }
    - { At: 2026-03-03 02:01, Type: report, Kind: stale, State: firing, Files: [part1.csv, part2.csv] }
    - { At: 06:00:05, Type: hold, Reason: stale, Files: [part1.csv, { Name: part2.csv, AgeHours: 24 }] }
    - { At: 06:00:05, Type: report, Kind: stale, State: firing, Cause: partial_delivery, Message: The load is held }
    - { At: 07:00:05, Type: pull, Reason: changed }
    - { At: 07:00:05, Type: report, Kind: stale, State: resolved }

- Name: With continue, the same set is pulled
  Settings: { <<: *parts, BronzeLoadViolationAction: continue }
  Timeline: *leftover
  Expect:
    - { Type: pull }
    - { Type: report, Kind: stale, State: firing }
    - { At: 2026-03-03 06:00:05, Type: pull }
    - { Type: report, Kind: stale, State: firing, Cause: partial_delivery }
    - { At: 07:00:05, Type: pull }
    - { Type: report, Kind: stale, State: resolved }

- Name: With severity none, stop still holds, and the hold is reported
  Settings: { <<: *parts, BronzeLoadSeverity: none }
  Timeline: *leftover
  Expect:
    - { Type: pull }
    - { At: 2026-03-03 06:00:05, Type: hold }
    - { Type: report, Kind: held, State: firing, Severity: warning, Message: landfall approve }
    - { At: 07:00:05, Type: pull }
    - { Type: report, Kind: held, State: resolved }

- Name: A late event never withholds a punctual file
  Settings: &orders { SourceTable: orders.csv, BronzeMaxFileAgeHours: 2 }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv }
    - { At: 12:00, Arrives: orders.csv, Size: 101, Modified: 07:00 }
  Expect:
    - { Type: pull }
    - { At: 08:01, Type: report, Kind: stale, State: firing }
    - { At: 12:00:05, Type: pull, Reason: changed }

- Name: With an age limit, the very first check measures age at the present time
  Settings: *orders
  From: 2026-03-02 12:00
  Timeline:
    - { At: 06:00, Arrives: orders.csv }
  Expect:
    - { At: 12:00, Type: hold, Reason: stale, Files: [{ Name: orders.csv, AgeHours: 6 }] }
    - { At: 12:00, Type: report, Kind: stale, State: firing, Message: landfall approve }

- Name: A file that stays empty is held
  Settings: *orders
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, Size: 0 }
    - { At: 07:00, Arrives: orders.csv }
  Expect:
    - { At: 06:10, Type: hold, Reason: empty }
    - { At: 06:10, Type: report, Kind: held, State: firing }
    - { At: 07:00:05, Type: pull }
    - { At: 07:00:05, Type: report, Kind: held, State: resolved }

- Name: With AllowEmpty it is a delivery
  Settings: { <<: *orders, AllowEmpty: true }
  Timeline:
    - { At: 2026-03-02 06:00, Arrives: orders.csv, Size: 0 }
  Expect:
    - { At: 06:10, Type: pull }
