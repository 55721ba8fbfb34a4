apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "sparkwatch.metadata" (dict "root" .) | nindent 2 }}
data:
  sparkwatch.yaml: |
    {{- include "sparkwatch.config" . | nindent 4 }}
{{- if not .Values.auth.existingSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "sparkwatch.metadata" (dict "root" .) | nindent 2 }}
data:
  {{- $earlier := lookup "v1" "Secret" .Release.Namespace (include "sparkwatch.secret" .) }}
  password: {{ dig "data" "password" (randAlphaNum 32 | b64enc) $earlier }}
{{- end }}
{{- if not .Values.serviceAccount.name }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sparkwatch.metadata" (dict "root" .) | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
