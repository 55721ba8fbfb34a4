global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [rules/health.rules.yaml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ['alertmanager:9093']}]
scrape_configs:
  - job_name: sparkwatch
    static_configs: [{targets: ['sparkwatch:18090']}]
