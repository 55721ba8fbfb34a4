{{/* What the daemon's pods and the archive's have in common. The last three are items of lists. */}}

{{/* The daemon knows a directory by its path. Other logs under the old path would all look new, and alert. */}}
{{- define "sparkwatch.logPath" -}}
{{- $logs := .Values.logs -}}
{{- list "/logs" ($logs.claim | default (toJson $logs.volume | sha256sum | trunc 8)) $logs.subPath | join "/" | clean -}}
{{- end -}}

{{- define "sparkwatch.config" -}}
{{- $logs := .Values.logs -}}
{{- if ne 1 (len (compact (list $logs.claim $logs.volume $logs.url))) -}}
  {{- fail "say where the event logs are, with exactly one of logs.claim, logs.volume and logs.url" -}}
{{- end -}}
{{- $server := dict "listen" ":18090" "password_file" "/etc/sparkwatch-auth/password" "trusted_proxies" .Values.auth.trustedProxies -}}
{{- $config := dict "state_dir" "/var/lib/sparkwatch" "server" $server "alertmanagers" .Values.alertmanagers -}}
{{- $_ := set $config "directories" (list (dict "path" ($logs.url | default (include "sparkwatch.logPath" .)) "labels" $logs.labels)) -}}
{{- $_ := set $config "history_server_url" .Values.historyServerUrl -}}
{{- mergeOverwrite $config (.Values.config | default dict) | toYaml -}}
{{- end -}}

{{- define "sparkwatch.pod" -}}
serviceAccountName: {{ .Values.serviceAccount.name | default (include "sparkwatch.name" .) }}
automountServiceAccountToken: false
enableServiceLinks: false
{{- $context := .Values.podSecurityContext | default dict | deepCopy }}
{{- $groups := append ($context.supplementalGroups | default list) .Values.logs.group }}
securityContext: {{ set $context "supplementalGroups" $groups | toJson }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
{{ pick .Values "nodeSelector" "tolerations" "affinity" | toYaml }}
{{- end -}}

{{- define "sparkwatch.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
{{ pick .Values "envFrom" "resources" | toYaml }}
{{- end -}}

{{- define "sparkwatch.podLabels" -}}
{{- range $key, $value := .Values.podLabels }}
{{ $key }}: {{ quote $value }}
{{- end }}
{{- end -}}

{{/* Takes the root, and the pod's field that holds its number. */}}
{{- define "sparkwatch.env" -}}
- name: SHARD
  valueFrom: {fieldRef: {fieldPath: {{ quote .field }}}}
{{- range .root.Values.env }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{- define "sparkwatch.mounts" -}}
- {name: config, mountPath: /etc/sparkwatch, readOnly: true}
- {name: tmp, mountPath: /tmp}
{{- if not .Values.logs.url }}
- {name: logs, mountPath: {{ include "sparkwatch.logPath" . | quote }}, readOnly: true, subPath: {{ trimAll "/" .Values.logs.subPath | quote }}}
{{- end }}
{{- range .Values.extraVolumeMounts }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{- define "sparkwatch.volumes" -}}
- {name: config, configMap: {name: {{ include "sparkwatch.name" . }}}}
- {name: tmp, emptyDir: {}}
{{- $claim := dict "persistentVolumeClaim" (dict "claimName" .Values.logs.claim) }}
{{- range $kind, $source := empty .Values.logs.claim | ternary .Values.logs.volume $claim | deepCopy }}
{{- /* Unless the source itself is read-only, Kubernetes hands all of Spark's files over to our fsGroup. */}}
{{- if not (has $kind (list "hostPath" "emptyDir" "ephemeral" "configMap" "secret" "projected" "image")) }}
{{- $_ := set $source "readOnly" true }}
{{- end }}
- {name: logs, {{ $kind }}: {{ toJson $source }}}
{{- end }}
{{- range .Values.extraVolumes }}
- {{ toJson . }}
{{- end }}
{{- end -}}
