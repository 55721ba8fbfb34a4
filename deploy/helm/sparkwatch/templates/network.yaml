{{- $name := include "sparkwatch.name" . }}
{{- $shards := until (int .Values.shards) | toStrings }}
apiVersion: v1
kind: Service
metadata:
  {{- include "sparkwatch.metadata" (dict "root" . "name" (print $name "-metrics") "labels" (dict "app.kubernetes.io/component" "metrics")) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a daemon that is not ready says why in its metrics
  selector:
    {{- include "sparkwatch.daemonLabels" . | nindent 4 }}
  ports:
    - {name: http, port: 18090, targetPort: http}
{{- range $shards }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "sparkwatch.metadata" (dict "root" $ "name" (include "sparkwatch.service" $ | replace "{shard}" .)) | nindent 2 }}
spec:
  selector:
    statefulset.kubernetes.io/pod-name: {{ $name }}-{{ . }}
  ports:
    - {name: http, port: 18090, targetPort: http}
{{- end }}
{{- if .Values.ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "sparkwatch.metadata" (dict "root" .) | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - secretName: {{ . }}
      hosts:
        {{- range $shards }}
        - {{ include "sparkwatch.host" $ | replace "{shard}" . }}
        {{- end }}
  {{- end }}
  rules:
    {{- range $shards }}
    - host: {{ include "sparkwatch.host" $ | replace "{shard}" . }}
      http:
        paths:
          {{- /* Not /metrics, which needs no password. */}}
          {{- $prefix := regexReplaceAll "^https?://[^/]*|/+$" $.Values.externalUrl "" | replace "{shard}" . }}
          {{- $service := include "sparkwatch.service" $ | replace "{shard}" . }}
          {{- range $path, $type := dict "/" "Exact" "/api" "Prefix" }}
          - path: {{ $prefix }}{{ $path }}
            pathType: {{ $type }}
            backend: {service: {name: {{ $service }}, port: {name: http}}}
          {{- end }}
    {{- end }}
{{- end }}
{{- with .Values.allowFrom }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "sparkwatch.metadata" (dict "root" $) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "sparkwatch.daemonLabels" $ | nindent 6 }}
  ingress:
    - from: {{ toJson . }}
{{- end }}
