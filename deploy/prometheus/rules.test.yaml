# promtool test rules rules.test.yaml
rule_files: [health.rules.yaml, findings.rules.yaml]
tests:
  - name: a healthy pair of shards, with a blip of each kind, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="sparkwatch", instance="a"}', values: 1x10 0x3 1x60}
      - {series: 'up{job="sparkwatch", instance="b"}', values: 1x20 stale _x3 1x60}
      - {series: 'up{job="node", instance="c"}', values: 0x70}
      - {series: 'sparkwatch_shards{job="sparkwatch", instance="a"}', values: 2x70}
      - {series: 'sparkwatch_behind_bytes{job="sparkwatch", instance="a"}', values: 9e9x20 1000x50}
      - {series: 'sparkwatch_source_errors_total{job="sparkwatch", instance="a", directory="/logs"}', values: _x5 1x20 2x40}
      - {series: 'sparkwatch_last_good_poll_timestamp_seconds{job="sparkwatch", instance="a", directory="/logs"}', values: 0+60x70}
      - {series: 'sparkwatch_last_new_log_timestamp_seconds{job="sparkwatch", instance="a", directory="/logs"}', values: -200000x70}
      - {series: 'sparkwatch_last_new_log_timestamp_seconds{job="sparkwatch", instance="b", directory="/logs"}', values: 0x70}
      - {series: 'sparkwatch_alerts_waiting{job="sparkwatch", instance="a", alertmanager="am"}', values: 1x70}
      - {series: 'sparkwatch_alerts_failed_total{job="sparkwatch", instance="a", alertmanager="am"}', values: 0x5 3x65}
      - {series: 'sparkwatch_state_healthy{job="sparkwatch", instance="a"}', values: 1x5 0x1 1x60}
      - {series: 'sparkwatch_config_last_reload_successful{job="sparkwatch", instance="a"}', values: 1x5 0x3 1x60}
      - {series: 'sparkwatch_active_findings{job="sparkwatch", instance="a", app_name="orders"}', values: 0x70}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: no target at all
    interval: 1m
    alert_rule_test:
      - alertname: SparkwatchDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: sparkwatch is down.
              description: Prometheus cannot scrape any sparkwatch, so Spark's problems may go unreported.

  - name: every fault, each in a series that starts absent
    interval: 1m
    input_series:
      - {series: 'up{job="sparkwatch", instance="a"}', values: _x5 1x60}
      - {series: 'up{job="sparkwatch", instance="b"}', values: _x5 0x60}
      - {series: 'sparkwatch_shards{job="sparkwatch", instance="a"}', values: _x5 3x60}
      - {series: 'sparkwatch_behind_bytes{job="sparkwatch", instance="a"}', values: _x5 1e9x60}
      - {series: 'sparkwatch_source_errors_total{job="sparkwatch", instance="a", directory="/denied"}', values: _x5 1+7x60}
      - {series: 'sparkwatch_last_good_poll_timestamp_seconds{job="sparkwatch", instance="a", directory="/denied"}', values: _x5 0x60}
      - {series: 'sparkwatch_source_errors_total{job="sparkwatch", instance="a", directory="/hung"}', values: _x5 0x60}
      - {series: 'sparkwatch_last_good_poll_timestamp_seconds{job="sparkwatch", instance="a", directory="/hung"}', values: _x5 300x60}
      - {series: 'sparkwatch_last_new_log_timestamp_seconds{job="sparkwatch", instance="a", directory="/old"}', values: _x5 -93000x60}
      - {series: 'sparkwatch_alerts_waiting{job="sparkwatch", instance="a", alertmanager="am"}', values: _x5 1x60}
      - {series: 'sparkwatch_alerts_failed_total{job="sparkwatch", instance="a", alertmanager="am"}', values: _x5 1+6x60}
      - {series: 'sparkwatch_state_healthy{job="sparkwatch", instance="a"}', values: _x5 0x60}
      - {series: 'sparkwatch_config_last_reload_successful{job="sparkwatch", instance="a"}', values: _x5 0x60}
    promql_expr_test:
      - expr: sum without (__name__, alertstate, job) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {value: 1, labels: '{alertname="SparkwatchDown", severity="warning", instance="b"}'}
          - {value: 1, labels: '{alertname="SparkwatchShardMissing", severity="warning"}'}
          - {value: 1, labels: '{alertname="SparkwatchBehind", severity="warning", instance="a"}'}
          - {value: 1, labels: '{alertname="SparkwatchSourceErrors", severity="warning", instance="a", directory="/denied"}'}
          - {value: 1, labels: '{alertname="SparkwatchListingStuck", severity="warning", instance="a", directory="/hung"}'}
          - {value: 1, labels: '{alertname="SparkwatchNoNewLog", severity="warning", directory="/old"}'}
          - {value: 1, labels: '{alertname="SparkwatchAlertsNotDelivered", severity="warning", instance="a", alertmanager="am"}'}
          - {value: 1, labels: '{alertname="SparkwatchStateUnusable", severity="warning", instance="a"}'}
          - {value: 1, labels: '{alertname="SparkwatchBadConfiguration", severity="warning", instance="a"}'}
    alert_rule_test:
      - alertname: SparkwatchBehind
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, job: sparkwatch, instance: a}
            exp_annotations:
              summary: sparkwatch is behind the logs.
              description: a has 953.7MiB left to read. Unless this is a first scan, give it more CPU or add a shard.

  - name: a job's first finding fires at once, as one alert for two shards, and then resolves
    interval: 1m
    input_series:
      - series: sparkwatch_active_findings{job="sparkwatch", instance="a", pod="a", app_name="orders", team="sales", kind="skew", cause="join_key", severity="critical"}
        values: _x5 1x15 0x10
      - series: sparkwatch_active_findings{job="sparkwatch", instance="b", pod="b", app_name="orders", team="sales", kind="skew", cause="join_key", severity="critical"}
        values: _x5 1x15 0x10
    alert_rule_test:
      - alertname: SparkFinding
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: sparkwatch, app_name: orders, team: sales, kind: skew, cause: join_key, severity: critical}
            exp_annotations:
              summary: A Spark job has a problem.
              description: orders has a skew finding (join_key). sparkwatch's page has the details and the fix.
      - {alertname: SparkFinding, eval_time: 25m, exp_alerts: []}
