{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "sparkwatch.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "sparkwatch.labels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: 30s
      honorLabels: true # so that a label of yours, such as `namespace`, keeps its name
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "sparkwatch.job" . | quote }}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "sparkwatch.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- range .Values.prometheusRule.findings | ternary (list "health" "findings") (list "health") }}
    {{- $rules := printf "rules/%s.rules.yaml" . | $.Files.Get }}
    {{- if $.Values.serviceMonitor.enabled }}
    {{- $rules = replace `job=~".*sparkwatch.*"` (printf "job=%q" (include "sparkwatch.job" $)) $rules }}
    {{- end }}
    {{- (fromYaml $rules).groups | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
{{- if .Values.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "sparkwatch.metadata" (dict "root" . "name" (print (include "sparkwatch.name" .) "-dashboards") "labels" .Values.dashboards.labels) | nindent 2 }}
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
