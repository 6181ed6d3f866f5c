# The demo's project. Its times are shortened to seconds, so that a day of problems fits in under a minute.
Bronze: ../../.demo/lakehouse
State: ../../.demo/state
Events:
  EventHub: { Secret: demo-hub }
TickSeconds: 1
LogLevel: warn
Defaults:
  BronzeMaxFileAgeHours: 26
  WindowQuietSeconds: 1
