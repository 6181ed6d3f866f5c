# Overrides for landfall.yaml: a longer age limit, and unchanged files are skipped.
Defaults:
  BronzeMaxFileAgeHours: 30
  BronzeSkipIfSourceUnchanged: true
