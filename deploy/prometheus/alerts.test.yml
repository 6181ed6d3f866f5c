# promtool test rules alerts.test.yml.
rule_files: [alerts.yml]
tests:
  - name: one replica stops, and then the other
    interval: 1m
    input_series:
      - { series: 'landfall_live{job="landfall", instance="a"}', values: 1x9 0x50 }
      - { series: 'landfall_live{job="landfall", instance="b"}', values: 1x29 stale }
      - { series: 'up{job="landfall", instance="b"}', values: 1x29 0x30 }
    alert_rule_test:
      - { alertname: LandfallReplicaDown, eval_time: 19m }
      - alertname: LandfallReplicaDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning, job: landfall, instance: a }
            exp_annotations: { summary: 'a does not answer, or its tick or pipeline has stopped.' }
          - exp_labels: { severity: warning, job: landfall, instance: b }
            exp_annotations: { summary: 'b does not answer, or its tick or pipeline has stopped.' }
      - { alertname: LandfallDown, eval_time: 34m }
      - alertname: LandfallDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              { summary: 'No replica of Landfall is running. Nothing lands, and no supplier is watched.' }

  - name: an outage alerts, and a blip does not
    interval: 1m
    input_series:
      - { series: 'landfall_event_log_writable{instance="a"}', values: 1 0 0 1x6 0x20 }
      - { series: 'landfall_hub_connected{instance="a"}', values: 1 0 0 1x6 0x20 }
    alert_rule_test:
      - { alertname: LandfallStateUnwritable, eval_time: 2m }
      - alertname: LandfallStateUnwritable
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: 'a cannot write to State, and acknowledges no events.' }
      - { alertname: LandfallHubDisconnected, eval_time: 19m }
      - alertname: LandfallHubDisconnected
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: a cannot read the Event Hub. Files are found by listing only. }

  - name: the queue cannot be read
    interval: 1m
    input_series:
      - { series: 'landfall_queue_connected{instance="a"}', values: 1x9 0x15 }
    alert_rule_test:
      - { alertname: LandfallQueueDisconnected, eval_time: 19m }
      - alertname: LandfallQueueDisconnected
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: a cannot read the Storage Queue. Files are found by listing only. }

  - name: a partition stays behind while it moves to another replica
    interval: 1m
    input_series:
      - { series: 'landfall_partition_lag_events{instance="a", partition="0"}', values: 5000x9 stale }
      - { series: 'landfall_partition_lag_events{instance="b", partition="0"}', values: _x10 5000x10 }
      - { series: 'landfall_partition_lag_events{instance="b", partition="1"}', values: 5000x5 0x15 }
    alert_rule_test:
      - alertname: LandfallPartitionBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, partition: '0' }
            exp_annotations: { summary: Partition 0 is 5000 events behind. }

  - name: only rejected events alert
    interval: 1m
    input_series:
      - { series: 'landfall_events_total{outcome="unrouted"}', values: 0+10x40 }
      - { series: 'landfall_events_total{outcome="rejected"}', values: 0x9 1x30 }
    alert_rule_test:
      - { alertname: LandfallEventsRejected, eval_time: 9m }
      - alertname: LandfallEventsRejected
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Events could not be decoded. The log has the reason for each. }
      - { alertname: LandfallEventsRejected, eval_time: 30m }

  - name: lasting failures alert, and a single one does not
    interval: 1m
    input_series:
      - { series: 'landfall_webhook_requests_total{status="200"}', values: 0+5x30 }
      - { series: 'landfall_webhook_requests_total{status="401"}', values: 0+1x30 }
      - { series: 'landfall_webhook_requests_total{status="503"}', values: 0 1x29 }
      - { series: 'landfall_sink_failures_total{sink="teams"}', values: 0+1x30 }
      - { series: 'landfall_sink_failures_total{sink="mail"}', values: 0 1x29 }
    alert_rule_test:
      - alertname: LandfallWebhookRefusing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, status: '401' }
            exp_annotations: { summary: The webhook keeps answering 401. }
      - alertname: LandfallSinkFailing
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: critical, sink: teams }
            exp_annotations: { summary: 'The sink teams keeps failing, so reports do not reach it.' }

  - name: landing turns slow after an hour
    interval: 1m
    input_series:
      - { series: 'landfall_event_to_landed_seconds_bucket{le="600"}', values: 0+1x60 60x59 }
      - { series: 'landfall_event_to_landed_seconds_bucket{le="1800"}', values: 0+1x120 }
      - { series: 'landfall_event_to_landed_seconds_bucket{le="+Inf"}', values: 0+1x120 }
    alert_rule_test:
      - { alertname: LandfallLandingSlow, eval_time: 60m }
      - alertname: LandfallLandingSlow
        eval_time: 90m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: One delivery in ten takes more than ten minutes to land. }

  - name: a report that two replicas show alerts once, with its own severity, and a snoozed one does not
    interval: 1m
    input_series:
      - series: 'landfall_open_reports{instance="a", connection="acme", object="orders", kind="stale", severity="critical"}'
        values: 1x5 stale
      - series: 'landfall_open_reports{instance="b", connection="acme", object="orders", kind="stale", severity="critical"}'
        values: 1x5 stale
      - series: 'landfall_open_reports{instance="a", connection="acme", object="prices", kind="stale", severity="info"}'
        values: 1x10
      - series: 'landfall_open_reports{instance="a", connection="acme", object="stock", kind="stale", severity="warning"}'
        values: 0x10
    alert_rule_test:
      - alertname: LandfallReportOpen
        eval_time: 1m
        exp_alerts:
          - exp_labels: { connection: acme, object: orders, kind: stale, severity: critical }
            exp_annotations: { summary: acme/orders has an open stale report. }
      - { alertname: LandfallReportOpen, eval_time: 7m }

  - name: a configuration that stays refused, and a scrape without the key
    interval: 1m
    input_series:
      - { series: 'landfall_config_current{instance="a"}', values: 1x4 0x20 }
      - { series: 'landfall_objects_hidden{instance="a"}', values: 0x4 1x20 }
    alert_rule_test:
      - { alertname: LandfallConfigurationRefused, eval_time: 10m }
      - { alertname: LandfallReportsHidden, eval_time: 10m }
      - alertname: LandfallConfigurationRefused
        eval_time: 16m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: a has refused a changed configuration, and runs the old one. The log has the reason.
      - alertname: LandfallReportsHidden
        eval_time: 16m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: 'Prometheus lacks the key of a, so it sees no open report.' }
