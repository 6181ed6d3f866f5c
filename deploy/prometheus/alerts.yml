# Scrape every replica, under the job name "landfall".
groups:
  - name: landfall
    rules:
      - alert: LandfallDown
        expr: absent(landfall_live == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of Landfall is running. Nothing lands, and no supplier is watched.

      - alert: LandfallReplicaDown
        expr: up{job="landfall"} == 0 or landfall_live == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} does not answer, or its tick or pipeline has stopped.'

      - alert: LandfallStateUnwritable
        expr: landfall_event_log_writable == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot write to State, and acknowledges no events.'

      - alert: LandfallConfigurationRefused
        expr: landfall_config_current == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has refused a changed configuration, and runs the old one. The log has the reason.'

      - alert: LandfallHubDisconnected
        expr: landfall_hub_connected == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot read the Event Hub. Files are found by listing only.'

      - alert: LandfallQueueDisconnected
        expr: landfall_queue_connected == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot read the Storage Queue. Files are found by listing only.'

      - alert: LandfallPartitionBehind
        expr: max by (partition) (landfall_partition_lag_events) > 1000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Partition {{ $labels.partition }} is {{ $value }} events behind.

      - alert: LandfallEventsRejected
        expr: sum(increase(landfall_events_total{outcome="rejected"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Events could not be decoded. The log has the reason for each.

      - alert: LandfallWebhookRefusing
        expr: sum by (status) (increase(landfall_webhook_requests_total{status!="200"}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The webhook keeps answering {{ $labels.status }}.

      - alert: LandfallLandingSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(landfall_event_to_landed_seconds_bucket[30m]))) > 600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One delivery in ten takes more than ten minutes to land.

      - alert: LandfallSinkFailing
        expr: sum by (sink) (increase(landfall_sink_failures_total[15m])) > 0
        for: 20m
        labels: { severity: critical }
        annotations:
          summary: The sink {{ $labels.sink }} keeps failing, so reports do not reach it.

  # Leave this group out if a sink already notifies you of reports.
  - name: landfall-reports
    rules:
      - alert: LandfallReportOpen
        expr: max by (connection, object, kind, severity) (landfall_open_reports{severity=~"warning|critical"}) > 0
        annotations:
          summary: '{{ $labels.connection }}/{{ $labels.object }} has an open {{ $labels.kind }} report.'

      - alert: LandfallReportsHidden
        expr: landfall_objects_hidden == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Prometheus lacks the key of {{ $labels.instance }}, so it sees no open report.
