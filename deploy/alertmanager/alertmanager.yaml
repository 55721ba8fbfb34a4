# An example: each team's alerts go to its Slack channel, and only `critical` ones also page it.
# `team` comes from sparkwatch's `labels`. Alerts without one go to the platform team.
templates: [sparkwatch.tmpl]

route:
  receiver: platform-slack
  group_by: [alertname, app_name, severity, team]
  # These two must add up to less than sparkwatch's `alerts.hold`.
  group_wait: 30s
  group_interval: 5m
  # An hourly job's fault is one lasting alert. This repeats it as often as sparkwatch repeats a nightly one
  # (`alerts.repeat_after`). Start Alertmanager with --data.retention=192h, or it repeats after its default of 5 days.
  repeat_interval: 7d
  routes:
    - matchers: [team="analytics"]
      routes:
        - {matchers: [severity="critical"], receiver: analytics-pager, continue: true}
        - {receiver: analytics-slack}
    - {matchers: [severity="critical"], receiver: platform-pager, continue: true}
    - {receiver: platform-slack}

# A Spark alert also ends when its hold runs out, which does not mean that the job is fixed. So nobody is told.
receivers:
  - name: platform-slack
    slack_configs:
      - &slack
        api_url_file: /etc/alertmanager/secrets/platform-slack-url
        title: '{{ template "sparkwatch.slack.title" . }}'
        fallback: '{{ template "sparkwatch.slack.title" . }}'
        title_link: '{{ (index .Alerts 0).GeneratorURL }}'
        text: '{{ template "sparkwatch.slack.text" . }}'
        color: '{{ if eq .CommonLabels.severity "critical" }}danger{{ else }}warning{{ end }}'
        send_resolved: false
  - name: analytics-slack
    slack_configs:
      - <<: *slack
        api_url_file: /etc/alertmanager/secrets/analytics-slack-url
  - name: platform-pager
    pagerduty_configs:
      - &pager
        routing_key_file: /etc/alertmanager/secrets/platform-pagerduty-key
        description: '{{ with .CommonLabels.app_name }}{{ . }}: {{ end }}{{ (index .Alerts 0).Annotations.summary }}'
        severity: critical
        send_resolved: false
        client: sparkwatch
        client_url: '{{ (index .Alerts 0).GeneratorURL }}'
  - name: analytics-pager
    pagerduty_configs:
      - <<: *pager
        routing_key_file: /etc/alertmanager/secrets/analytics-pagerduty-key
