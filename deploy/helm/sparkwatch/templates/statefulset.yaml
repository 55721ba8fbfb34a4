apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "sparkwatch.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.shards }}
  serviceName: {{ include "sparkwatch.name" . }}-metrics
  podManagementPolicy: Parallel
  # A shard that came back to its old state would alert on every log that the others had read meanwhile.
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  selector:
    matchLabels:
      {{- include "sparkwatch.daemonLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "sparkwatch.daemonLabels" . | nindent 8 }}
        {{- include "sparkwatch.podLabels" . | indent 8 }}
      annotations:
        checksum/config: {{ include "sparkwatch.config" . | sha256sum }}
        {{- range $key, $value := .Values.podAnnotations }}
        {{ $key }}: {{ quote $value }}
        {{- end }}
    spec:
      {{- include "sparkwatch.pod" . | nindent 6 }}
      containers:
        - name: sparkwatch
          {{- include "sparkwatch.container" . | nindent 10 }}
          args:
            - watch
            - --config=/etc/sparkwatch/sparkwatch.yaml
            - --shard=$(SHARD)/{{ .Values.shards }}
            {{- with include "sparkwatch.externalUrl" . }}
            - {{ print "--external-url=" . | replace "{shard}" "$(SHARD)" | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- include "sparkwatch.env" (dict "root" . "field" "metadata.labels['apps.kubernetes.io/pod-index']") | nindent 12 }}
          ports:
            - {name: http, containerPort: 18090}
          startupProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            timeoutSeconds: 5
          volumeMounts:
            - {name: state, mountPath: /var/lib/sparkwatch}
            - {name: auth, mountPath: /etc/sparkwatch-auth, readOnly: true}
            {{- include "sparkwatch.mounts" . | nindent 12 }}
      volumes:
        - {name: auth, secret: {secretName: {{ include "sparkwatch.secret" . }}, items: [{key: password, path: password}]}}
        {{- include "sparkwatch.volumes" . | nindent 8 }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .Values.state.size }}}}
        {{- with .Values.state.storageClass }}
        storageClassName: {{ . }}
        {{- end }}
