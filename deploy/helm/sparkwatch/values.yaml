image:
  repository: sparkwatch # where you pushed the Dockerfile's image
  tag: '' # by default the chart's appVersion
  pullSecrets: [] # [{name: registry}]

# Set one of claim, volume and url.
logs:
  claim: '' # the PersistentVolumeClaim that holds the event logs
  volume: {} # any other volume, such as {nfs: {server: nas, path: /spark}}
  url: '' # spark.history.fs.logDirectory, such as s3a://bucket/spark-events
  subPath: '' # the logs' folder in the claim or volume
  group: 185 # of Spark's files, which only their owner and group can read. 185 is that of Apache's images
  labels: {} # for metrics and alerts, such as {cluster: eu}

alertmanagers: [] # every peer: [http://alertmanager-0.alertmanager-operated.monitoring:9093]

# Public addresses, for the links in alerts. externalUrl is by default the Ingress's. With several shards it must hold
# {shard}, as in https://sparkwatch-{shard}.example.com.
historyServerUrl: ''
externalUrl: ''

# Each job is followed by one of this many pods, which also holds its pages.
shards: 1

# Any other key of config/sparkwatch.yaml, such as {labels: {from_properties: {team: spark.team}}}.
config: {}

# The pages and the API need the user `sparkwatch` and a password, which is generated unless you bring one.
auth:
  existingSecret: '' # with the key `password`. Set it under Argo CD, where each render would generate another
  trustedProxies: [] # a sign-in proxy's addresses or networks, whose requests need no password

ingress:
  host: '' # makes an Ingress. With several shards, watch.example.com gives watch-0.example.com and so on
  className: ''
  tlsSecret: ''
  annotations: {}

# If not empty, only these NetworkPolicy peers can reach the pods. Name Prometheus and the Ingress controller.
allowFrom: []

# A volume for each shard, of which the state takes at most retention.max_size. SQLite is not safe on NFS.
state:
  size: 2Gi
  storageClass: ''

# The first two need the Prometheus Operator, and the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  findings: false # also alert on findings from Prometheus, in place of `alertmanagers`
  labels: {}
dashboards:
  enabled: false
  labels: {grafana_dashboard: '1'}

# A Job that runs `analyze` once over the logs that are there. It runs again only when its settings change.
archive:
  shards: 0 # 0 for no Job
  parallelism: 4
  reportClaim: '' # a ReadWriteMany claim, for shard-N-of-M.json. Without one, text goes to each pod's log

# The rest is for the daemon and the Job alike. A bucket's credentials go in the first four.
serviceAccount:
  name: '' # an existing one, in place of the chart's
  annotations: {}
podLabels: {}
env: []
envFrom: []
extraArgs: [] # such as [--spark-conf, /spark/spark-defaults.conf]
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}
# fsGroup makes the state writable. On OpenShift, set the three numbers to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}
