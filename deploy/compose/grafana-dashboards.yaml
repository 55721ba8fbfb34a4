apiVersion: 1
providers:
  - {name: sparkwatch, type: file, options: {path: /etc/grafana/dashboards}}
