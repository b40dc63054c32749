# Prometheus alert rules. Scrape each `serve` as the job `fortunes-tower`, with an auditor key.
# Every server reports the same store-wide gauges, so the rules take their maximum.
# docs/runbook.md says what to do about each alert.
groups:
  - name: fortunes-tower-books
    rules:
      - alert: BooksDoNotBalance
        expr: max by (kind) (fortunes_tower_open_breaks) > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} open breaks of the kind {{ $labels.kind }}. See /ops."
      - alert: WalletNotPaid
        expr: max by (brand) (fortunes_tower_wallet_owed_seconds) > 60
        labels: {severity: page}
        annotations:
          summary: "The wallet of {{ $labels.brand }} has been owed money for {{ $value | humanizeDuration }}. See /v1/reports/owed."
      - alert: NewFinding
        expr: max(fortunes_tower_findings) > max(fortunes_tower_findings offset 15m)
        labels: {severity: page}
        annotations:
          summary: The verifier has found a new fault in the log. See /v1/audit/findings.
      - alert: LuckTooGood
        expr: max by (kind) (fortunes_tower_luck_alarms) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} luck alarms of the kind {{ $labels.kind }} in the last week."
      - alert: LiabilityJumped
        expr: >
          sum by (currency) (max by (brand, currency, account) (fortunes_tower_liability))
          > 2 * (sum by (currency) (max by (brand, currency, account) (fortunes_tower_liability offset 1h)) > 0)
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "What the house owes players in {{ $labels.currency }} has doubled within an hour."
      - alert: DayNotClosed
        expr: max(fortunes_tower_days_to_close) > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: A day is due to be closed. No worker is running, or the ledger is damaged.

  - name: fortunes-tower-workers
    rules:
      - alert: WorkersBehind
        expr: max by (reader) (fortunes_tower_worker_lag_seconds) > 30
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The {{ $labels.reader }} reader is {{ $value | humanizeDuration }} behind."
      - alert: CheckpointsUnwritable
        expr: fortunes_tower_checkpoints_unwritable > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot save checkpoints. Is its data folder's disk full?"
      - alert: CheckpointsStalled
        expr: >
          max(fortunes_tower_unsigned_events) > 0
          and max(changes(fortunes_tower_signed_events[5m])) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} events wait for a checkpoint, and none has been saved for minutes."
      - alert: RedisUnsafe
        expr: fortunes_tower_redis_safe == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Redis could lose answered commands, or cannot be checked. Run `doctor`.
      - alert: DatabaseDown
        expr: fortunes_tower_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot use the database. Redis grows until it is back."
      - alert: TrimmingStalled
        expr: >
          max(fortunes_tower_trimmable_events) > 0
          and max(changes(fortunes_tower_trimmed_events[15m])) == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} events are due to leave Redis, and none has. Run `doctor`."
      - alert: ReconciliationStalled
        expr: time() - max(fortunes_tower_reconciled_timestamp_seconds) > 900
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Some live balances have not been compared with the ledger for 15 minutes.

  - name: fortunes-tower-api
    rules:
      - alert: ServerDown
        expr: up{job="fortunes-tower"} == 0 or absent(up{job="fortunes-tower"})
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} gives no metrics: it is down, or cannot reach Redis."
      - alert: RequestsFailing
        expr: >
          sum(rate(fortunes_tower_requests_total{status=~"5.."}[5m]))
          / sum(rate(fortunes_tower_requests_total[5m])) > 0.01
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail."
      - alert: PlayIsSlow
        expr: >
          histogram_quantile(0.99, sum by (le) (
            rate(fortunes_tower_request_seconds_bucket{route=~"bet|deal|cash_out"}[5m])
          )) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "One move in a hundred takes over {{ $value | humanizeDuration }}."
      - alert: ClockRefused
        expr: fortunes_tower_clock_refused > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} takes no commands, as its clock is in doubt. Run `clock`."
      - alert: ClockDrift
        expr: abs(fortunes_tower_clock_drift_seconds) > 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The clock of {{ $labels.instance }} is {{ $value }} s from Redis's."
      - alert: WitnessDown
        expr: min by (witness) (fortunes_tower_witness_up) == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The witness {{ $labels.witness }} cosigns no checkpoints. The workers' log says why."
