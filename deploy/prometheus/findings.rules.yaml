# For teams that would rather not have sparkwatch push to Alertmanager. With both, each problem notifies twice.
# Metrics hold no text, so this alert has neither the finding's summary nor its fix.
groups:
  - name: sparkwatch-findings
    rules:
      # It keeps the finding's severity and your own labels, and is one alert whichever shard saw the run.
      - alert: SparkFinding
        expr: max without (instance, pod) (sparkwatch_active_findings{job=~".*sparkwatch.*"}) > 0
        annotations:
          summary: A Spark job has a problem.
          description: >-
            {{ $labels.app_name }} has a {{ $labels.kind }} finding{{ with $labels.cause }} ({{ . }}){{ end }}.
            sparkwatch's page has the details and the fix.
