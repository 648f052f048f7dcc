# Prometheus alert rules for Skidway. Name this file under rule_files, and scrape /metrics as the job `skidway`.
groups:
  - name: skidway
    rules:
      - alert: SkidwayDown
        expr: up{job="skidway"} == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: '{{ $labels.instance }} does not answer.' }
      - alert: SkidwayFailing
        expr: skidway_healthy == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: 'The {{ $labels.kind }} {{ $labels.name }} is failing. Run skidway status.' }
      - alert: SkidwayLostBytes
        expr: increase(skidway_lost_bytes_total[1h]) > 0
        labels: { severity: critical }
        annotations: { summary: 'Logs of {{ $labels.source }} went before they were forwarded.' }
      - alert: SkidwayFailedRecords
        expr: increase(skidway_failed_records_total[1h]) > 0
        labels: { severity: warning }
        annotations: { summary: '{{ $labels.appender }} has failed records.' }
      - alert: SkidwayBehind
        expr: skidway_lag_bytes > 1e9 and deriv(skidway_lag_bytes[15m]) >= 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: '{{ $labels.appender }} is over 1 GB behind, and not catching up.' }
      - alert: SkidwayDiskFilling
        expr: predict_linear(skidway_disk_free_bytes[6h], 86400) < skidway_disk_min_free_bytes
        for: 1h
        labels: { severity: warning }
        annotations: { summary: '{{ $labels.appender }} will pause for lack of room within a day.' }
      - alert: SkidwayUploadBehind
        expr: skidway_uploads_waiting > 0 unless changes(skidway_uploads_total[1h]) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          { summary: '{{ $labels.appender }} has archives to upload, and has uploaded none for an hour.' }
      - alert: SkidwayMirrorNodeDown
        expr: skidway_mirror_node_up == 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: '{{ $labels.task }} cannot mirror {{ $labels.node }}.' }
      - alert: SkidwayReloadRefused
        expr: skidway_reload_refused == 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: '{{ $labels.instance }} still runs its old configuration.' }
