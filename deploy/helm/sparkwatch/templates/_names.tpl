{{/* Short enough for a pod's name to take a revision's hash. */}}
{{- define "sparkwatch.name" -}}
{{- $release := .Release.Name -}}
{{- ternary $release (printf "%s-sparkwatch" $release) (contains "sparkwatch" $release) | trunc 42 | trimSuffix "-" -}}
{{- end -}}

{{- define "sparkwatch.labels" -}}
app.kubernetes.io/name: sparkwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Leaves out the archive's pods. */}}
{{- define "sparkwatch.daemonLabels" -}}
{{ include "sparkwatch.labels" . }}
app.kubernetes.io/component: daemon
{{- end -}}

{{/* Takes the root, a name, and perhaps more labels. */}}
{{- define "sparkwatch.metadata" -}}
name: {{ .name | default (include "sparkwatch.name" .root) }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "sparkwatch.labels" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  {{- range $key, $value := .labels }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
{{- end -}}

{{/* In this and the next three, {shard} stands for a shard's number. */}}
{{- define "sparkwatch.shardSuffix" -}}
{{- if gt (int .Values.shards) 1 }}-{shard}{{ end -}}
{{- end -}}

{{- define "sparkwatch.service" -}}
{{ include "sparkwatch.name" . }}{{ include "sparkwatch.shardSuffix" . }}
{{- end -}}

{{- define "sparkwatch.host" -}}
{{ regexReplaceAll "^[^.]+" .Values.ingress.host (print "${0}" (include "sparkwatch.shardSuffix" .)) }}
{{- end -}}

{{- define "sparkwatch.externalUrl" -}}
{{- if .Values.externalUrl -}}
  {{- if and (gt (int .Values.shards) 1) (not (contains "{shard}" .Values.externalUrl)) -}}
    {{- fail "each shard has its own pages, so externalUrl must hold {shard}, as in https://sparkwatch-{shard}.example.com" -}}
  {{- end -}}
  {{- .Values.externalUrl -}}
{{- else if .Values.ingress.host -}}
  {{- if .Values.ingress.tlsSecret }}https{{ else }}http{{ end }}://{{ include "sparkwatch.host" . -}}
{{- end -}}
{{- end -}}

{{- define "sparkwatch.secret" -}}
{{ .Values.auth.existingSecret | default (include "sparkwatch.name" .) }}
{{- end -}}

{{/* Prometheus's `job`, which keeps each release's rules to its own pods. */}}
{{- define "sparkwatch.job" -}}
{{ .Release.Namespace }}/{{ include "sparkwatch.name" . }}
{{- end -}}
