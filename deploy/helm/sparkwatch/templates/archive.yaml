{{- define "sparkwatch.archive" -}}
{{- $archive := .Values.archive -}}
completionMode: Indexed
completions: {{ $archive.shards }}
parallelism: {{ $archive.parallelism }}
backoffLimitPerIndex: 2
podFailurePolicy:
  rules:
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
    - {action: FailIndex, onExitCodes: {operator: In, values: [1, 2]}} # --fail-on, or bad settings
template:
  metadata:
    labels:
      {{- include "sparkwatch.labels" . | nindent 6 }}
      app.kubernetes.io/component: archive
      {{- include "sparkwatch.podLabels" . | indent 6 }}
    annotations:
      {{- range $key, $value := .Values.podAnnotations }}
      {{ $key }}: {{ quote $value }}
      {{- end }}
  spec:
    {{- include "sparkwatch.pod" . | nindent 4 }}
    restartPolicy: Never
    containers:
      - name: sparkwatch
        {{- include "sparkwatch.container" . | nindent 8 }}
        {{- if $archive.reportClaim }}
        command: [sh, -c, 'exec sparkwatch "$@" --format=json >/reports/shard-$(SHARD)-of-{{ $archive.shards }}.json', sh]
        {{- end }}
        args:
          - analyze
          - --config=/etc/sparkwatch/sparkwatch.yaml
          - --shard=$(SHARD)/{{ $archive.shards }}
          {{- range .Values.extraArgs }}
          - {{ quote . }}
          {{- end }}
        env:
          {{- include "sparkwatch.env" (dict "root" . "field" "metadata.annotations['batch.kubernetes.io/job-completion-index']") | nindent 10 }}
        volumeMounts:
          {{- include "sparkwatch.mounts" . | nindent 10 }}
          {{- if $archive.reportClaim }}
          - {name: reports, mountPath: /reports}
          {{- end }}
    volumes:
      {{- include "sparkwatch.volumes" . | nindent 6 }}
      {{- with $archive.reportClaim }}
      - {name: reports, persistentVolumeClaim: {claimName: {{ . }}}}
      {{- end }}
{{- end }}

{{- if .Values.archive.shards }}
{{- $spec := include "sparkwatch.archive" . }}
{{- /* A Job cannot be changed, so other settings make another Job. */}}
{{- $hash := print $spec (include "sparkwatch.config" .) | sha256sum | trunc 6 }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "sparkwatch.metadata" (dict "root" . "name" (printf "%s-archive-%s" (include "sparkwatch.name" .) $hash)) | nindent 2 }}
spec:
  {{- $spec | nindent 2 }}
{{- end }}
