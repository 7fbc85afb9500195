# Run by `make lint`, with promtool. Each alert has a series that raises it and one that must not.
rule_files: [../../../charts/scanner-operator/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'scanner_indexed_age_seconds{namespace="a", pod="p", network="base"}', values: 0+60x30}
      - {series: 'scanner_indexed_age_seconds{namespace="a", pod="p", network="ethereum"}', values: 900x5 12x25}
      - {series: 'scanner_synced{namespace="a", pod="p", network="base"}', values: 0x30}
      - {series: 'scanner_synced{namespace="a", pod="p", network="tron"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: ScannerIndexLagging}
      - eval_time: 20m
        alertname: ScannerIndexLagging
        exp_alerts:
          - exp_labels: {namespace: a, pod: p, network: base, severity: warning}
            exp_annotations:
              summary: a/p is 20m 0s behind on base.
              description: The Synced condition of its ScannerNetworkSet says why.
      - eval_time: 20m
        alertname: ScannerNetworkNotStarted
        exp_alerts:
          - exp_labels: {namespace: a, pod: p, network: tron, severity: warning}
            exp_annotations:
              summary: a/p has read no block of tron.
              description: The Synced condition of its ScannerNetworkSet says why.

  - interval: 1m
    input_series:
      - {series: 'scanner_sanctions_fresh{namespace="a", pod="stale"}', values: 0x30}
      - {series: 'scanner_sanctions_fresh{namespace="a", pod="starting"}', values: 0x10 1x20}
    alert_rule_test:
      - eval_time: 16m
        alertname: ScannerSanctionsListStale
        exp_alerts:
          - exp_labels: {namespace: a, pod: stale, severity: critical}
            exp_annotations:
              summary: a/stale has no current sanctions list.
              description: No verdict is clean. The SanctionsFresh condition has the last failure.

  - interval: 1m
    input_series:
      - {series: 'scanner_disk_free_bytes{namespace="a", pod="full"}', values: 4x30}
      - {series: 'scanner_disk_size_bytes{namespace="a", pod="full"}', values: 100x30}
      - {series: 'scanner_ingest_paused{namespace="a", pod="full"}', values: 1x30}
      - {series: 'scanner_disk_free_bytes{namespace="a", pod="roomy"}', values: 25x30}
      - {series: 'scanner_disk_size_bytes{namespace="a", pod="roomy"}', values: 100x30}
      - {series: 'scanner_ingest_paused{namespace="a", pod="roomy"}', values: 0x30}
    alert_rule_test:
      - eval_time: 16m
        alertname: ScannerDiskFilling
        exp_alerts:
          - exp_labels: {namespace: a, pod: full, severity: warning}
            exp_annotations:
              summary: a/full has 4% of its volume free.
              description: Raise storage.size, or shorten history.
      - eval_time: 6m
        alertname: ScannerIngestPaused
        exp_alerts:
          - exp_labels: {namespace: a, pod: full, severity: critical}
            exp_annotations:
              summary: a/full reads no new blocks, as its volume is nearly full.
              description: Raise storage.size, or shorten history.

  - interval: 1m
    input_series:
      - {series: 'scanner_backup_failed{namespace="a", pod="failing"}', values: 1x40}
      - {series: 'scanner_backup_failed{namespace="a", pod="retried"}', values: 1x20 0x20}
    alert_rule_test:
      - eval_time: 31m
        alertname: ScannerBackupFailed
        exp_alerts:
          - exp_labels: {namespace: a, pod: failing, severity: warning}
            exp_annotations:
              summary: The last backup of a/failing failed.
              description: The conditions of its ScannerNetworkSet have the error.

  - interval: 1m
    input_series:
      - {series: 'scanner_requests_total{namespace="a", job="a/failing", pod="1", outcome="ok"}', values: 0+900x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/failing", pod="1", outcome="rate_limited"}', values: 0+90000x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/failing", pod="1", outcome="error"}', values: 0+40x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/failing", pod="2", outcome="unavailable"}', values: 0+60x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/misused", pod="3", outcome="ok"}', values: 0+100x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/misused", pod="3", outcome="error"}', values: 0+1x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/misused", pod="3", outcome="invalid"}', values: 0+500x30}
      - {series: 'scanner_requests_total{namespace="a", job="a/idle", pod="4", outcome="error"}', values: 7x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: ScannerRequestsFailing
        exp_alerts:
          - exp_labels: {namespace: a, job: a/failing, severity: critical}
            exp_annotations:
              summary: a/failing fails 10% of its requests.
              description: The logs of its fronts and its index have the failures, by request id.

  - interval: 1m
    input_series:
      - {series: 'controller_runtime_reconcile_errors_total{namespace="s", controller="scannerinstance"}', values: 0 1x16 2x16 3x16 4x16}
      - {series: 'controller_runtime_reconcile_errors_total{namespace="s", controller="scannernetworkset"}', values: 0 3x70}
      - {series: 'controller_runtime_reconcile_errors_total{namespace="s", controller="foreign"}', values: 0+1x70}
    alert_rule_test:
      - eval_time: 50m
        alertname: ScannerOperatorFailing
        exp_alerts:
          - exp_labels: {namespace: s, controller: scannerinstance, severity: warning}
            exp_annotations:
              summary: The operator in s keeps failing to reconcile a scannerinstance.
              description: Look for resources whose Ready condition says Retrying.

  - interval: 1m
    input_series:
      - {series: 'scanner_rollout_tenants{namespace="s", state="failed"}', values: 0 2x10}
      - {series: 'scanner_rollout_tenants{namespace="s", state="waiting"}', values: 90x11}
      - {series: 'scanner_rollout_tenants{namespace="mended", state="failed"}', values: 0 1 1 0x8}
    alert_rule_test:
      - eval_time: 7m
        alertname: ScannerRolloutHalted
        exp_alerts:
          - exp_labels: {namespace: s, state: failed, severity: warning}
            exp_annotations:
              summary: The operator in s has halted a rollout, which failed for 2 of its tenants.
              description: The metric scanner_rollout_failed names them. Go back, go on to a fixed image, or suspend them.
