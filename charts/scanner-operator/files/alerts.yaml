groups:
  - name: scanner-operator
    rules:
      - alert: ScannerIndexLagging
        # Five minutes is the default staleAfter, past which no verdict is clean.
        expr: scanner_indexed_age_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} is {{ $value | humanizeDuration }} behind on {{ $labels.network }}.'
          description: The Synced condition of its ScannerNetworkSet says why.
      - alert: ScannerNetworkNotStarted
        # A network whose nodes have never answered has no age, so it cannot lag.
        expr: scanner_synced unless scanner_indexed_age_seconds
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} has read no block of {{ $labels.network }}.'
          description: The Synced condition of its ScannerNetworkSet says why.
      - alert: ScannerSanctionsListStale
        expr: scanner_sanctions_fresh == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} has no current sanctions list.'
          description: No verdict is clean. The SanctionsFresh condition has the last failure.
      - alert: ScannerDiskFilling
        expr: scanner_disk_free_bytes / scanner_disk_size_bytes < 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} has {{ $value | humanizePercentage }} of its volume free.'
          description: Raise storage.size, or shorten history.
      - alert: ScannerIngestPaused
        expr: scanner_ingest_paused == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} reads no new blocks, as its volume is nearly full.'
          description: Raise storage.size, or shorten history.
      - alert: ScannerBackupFailed
        expr: scanner_backup_failed == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: 'The last backup of {{ $labels.namespace }}/{{ $labels.pod }} failed.'
          description: The conditions of its ScannerNetworkSet have the error.
      - alert: ScannerRequestsFailing
        # Requests that were refused for the client's own fault are left out, so a flood of them hides no outage.
        expr: |
          sum by (namespace, job) (rate(scanner_requests_total{outcome=~"error|unavailable"}[5m]))
            / sum by (namespace, job) (rate(scanner_requests_total{outcome=~"ok|error|unavailable"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.job }} fails {{ $value | humanizePercentage }} of its requests.'
          description: The logs of its fronts and its index have the failures, by request id.
      - alert: ScannerOperatorFailing
        expr: sum by (namespace, controller) (rate(controller_runtime_reconcile_errors_total{controller=~"scannerinstance|scannernetworkset"}[30m])) > 0
        # Longer than the window, so one passing error raises nothing; the window outlasts the longest back-off.
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: 'The operator in {{ $labels.namespace }} keeps failing to reconcile a {{ $labels.controller }}.'
          description: Look for resources whose Ready condition says Retrying.
      - alert: ScannerRolloutHalted
        expr: scanner_rollout_tenants{state="failed"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The operator in {{ $labels.namespace }} has halted a rollout, which failed for {{ $value }} of its tenants.'
          description: The metric scanner_rollout_failed names them. Go back, go on to a fixed image, or suspend them.
