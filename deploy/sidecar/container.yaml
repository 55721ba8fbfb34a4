# Added last, so that the History Server stays the pod's default container.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: sparkwatch
    image: sparkwatch
    # A pod leaves its Service when any container is not ready, exits or is killed. So this one has no probes and no
    # memory limit, and a shell that outlives the daemon starts it again.
    command:
      - sh
      - -c
      - |
        trap 'kill $!; wait; exit 0' TERM
        while true; do
          sparkwatch "$@" & wait $!
          sleep 5 & wait $!
        done
      - sh
    args: [watch, --config=/etc/sparkwatch/sparkwatch.yaml, --spark-conf=/spark-conf/spark-defaults.conf]
    # For a bucket, copy the History Server's `env` and `envFrom` here, and remove the last mount.
    volumeMounts:
      - {name: sparkwatch-config, mountPath: /etc/sparkwatch, readOnly: true}
      - {name: sparkwatch-state, mountPath: /var/lib/sparkwatch}
      - {name: sparkwatch-tmp, mountPath: /tmp}
      - {name: spark-conf, mountPath: /spark-conf, readOnly: true} # EDIT: the volume that holds spark-defaults.conf
      - {name: spark-events, mountPath: /spark-events, readOnly: true} # EDIT: as the History Server mounts its logs
    ports:
      - {name: sparkwatch, containerPort: 18090}
    resources:
      requests: {cpu: 100m, memory: 256Mi}
    securityContext:
      runAsUser: 65532
      runAsGroup: 185 # EDIT: the group of Spark's files. 185 is that of Apache's images
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
