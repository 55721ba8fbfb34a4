apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: sparkwatch
  labels: {} # those that your Prometheus selects by
spec:
  selector: {matchLabels: {sparkwatch: sidecar}}
  podMetricsEndpoints:
    - {port: sparkwatch, interval: 30s, honorLabels: true}
