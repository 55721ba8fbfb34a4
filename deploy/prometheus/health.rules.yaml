# sparkwatch's own health. Its scrape job must have `sparkwatch` in its name.
# These are warnings: Spark runs on without sparkwatch, which catches up once it is mended.
groups:
  - name: sparkwatch-health
    rules:
      - alert: SparkwatchDown
        expr: up{job=~".*sparkwatch.*"} == 0 or absent(up{job=~".*sparkwatch.*"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch is down.
          description: >-
            Prometheus cannot scrape {{ or $labels.instance "any sparkwatch" }}, so Spark's problems may go unreported.

      # A pod that cannot be scheduled is no target, and so is never down.
      - alert: SparkwatchShardMissing
        expr: max by (job) (sparkwatch_shards{job=~".*sparkwatch.*"}) - count by (job) (up{job=~".*sparkwatch.*"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A shard of sparkwatch is missing.
          description: '{{ $labels.job }} is short of {{ $value }} of its shards, so some logs are not being read.'

      - alert: SparkwatchBehind
        expr: sparkwatch_behind_bytes{job=~".*sparkwatch.*"} > 256 * 1024 * 1024
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch is behind the logs.
          description: >-
            {{ $labels.instance }} has {{ $value | humanize1024 }}B left to read.
            Unless this is a first scan, give it more CPU or add a shard.

      - alert: SparkwatchSourceErrors
        expr: rate(sparkwatch_source_errors_total{job=~".*sparkwatch.*"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch cannot read some logs.
          description: '{{ $labels.instance }} keeps failing to list or read {{ $labels.directory }}. Its log names the cause.'

      # A hung mount gives no error.
      - alert: SparkwatchListingStuck
        expr: |-
          time() - sparkwatch_last_good_poll_timestamp_seconds{job=~".*sparkwatch.*"} > 15 * 60
            unless rate(sparkwatch_source_errors_total{job=~".*sparkwatch.*"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch is stuck listing a directory.
          description: '{{ $labels.instance }} gets no answer from {{ $labels.directory }}. Check the mount or the store.'

      # Over all shards, since one of them can go long without a log of its own.
      - alert: SparkwatchNoNewLog
        expr: |-
          time() - max by (job, directory) (sparkwatch_last_new_log_timestamp_seconds{job=~".*sparkwatch.*"}) > 26 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A directory has had no new Spark log for over a day.
          description: Check that jobs still have spark.eventLog.enabled, and still write to {{ $labels.directory }}.

      - alert: SparkwatchAlertsNotDelivered
        expr: |-
          sparkwatch_alerts_waiting{job=~".*sparkwatch.*"} > 0
            and rate(sparkwatch_alerts_failed_total{job=~".*sparkwatch.*"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch cannot deliver its alerts.
          description: >-
            {{ $labels.instance }} holds {{ $value }} for {{ $labels.alertmanager }}, and gives each up after three days.
            Its log names the cause.

      - alert: SparkwatchStateUnusable
        expr: sparkwatch_state_healthy{job=~".*sparkwatch.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch cannot use its state.
          description: '{{ $labels.instance }} reads no logs, since its disk is full or its state is damaged or too new.'

      - alert: SparkwatchBadConfiguration
        expr: sparkwatch_config_last_reload_successful{job=~".*sparkwatch.*"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: sparkwatch refused its new configuration.
          description: '{{ $labels.instance }} runs on the old one, and would not start again. Its log names the bad key.'
