# sparkwatch's settings, each at its default. No file is needed: copy the keys that you want to change
# and pass --config FILE. `sparkwatch default-config` prints this text.
#
# Sizes are in powers of 1024 (256MB, 1.5g) and durations need a unit (500ms, 30s, 5m, 2h, 7d).
# A relative path starts from this file's directory. Flags on the command line win over this file.

# Event-log directories or URLs, used when the command line names none.
#   directories:
#     - /var/log/spark-events
#     - path: s3a://eu-logs/spark-events
#       labels: {cluster: eu}
#       history_server_url: https://history.eu.example.com
directories: []

# Where `watch` keeps its state. Empty means $XDG_STATE_HOME/sparkwatch.
state_dir: ''

# Where people reach the History Server, for links in alerts.
history_server_url: ''

watch:
  # How often live logs are checked for new bytes.
  poll_interval: 250ms
  # The shortest such interval for a bucket or HDFS. A longer one makes fewer requests.
  remote_poll_interval: 3s
  # An unfinished log that has not grown for this long is given up, and reported as it stands.
  idle_timeout: 1h

server:
  # On an address other than loopback, only /metrics and the health checks are served until
  # password_file, credentials_file or trusted_proxies is set.
  listen: '127.0.0.1:18090'
  # Where people reach this server, for links in alerts.
  external_url: ''
  # The password of the user `sparkwatch`. If the file is missing, one is generated.
  password_file: ''
  # Other users: `user:hash` lines, as `htpasswd -B` writes them.
  credentials_file: ''
  # Addresses or networks of a proxy that signs users in. Its requests need no password.
  trusted_proxies: []
  # To serve HTTPS, set this and tls_key_file to PEM files.
  tls_certificate_file: ''
  tls_key_file: ''
  # How long a client may take to send a request, or to take a response.
  timeout: 30s
  # At this many connections, the one that has been idle longest is closed.
  max_connections: 256

# Every alert goes to each of these.
#   alertmanagers:
#     - http://localhost:9093
#     - url: https://alerts.example.com
#       username: sparkwatch
#       password_file: alerts.password  # or bearer_token_file, without username
#       ca_file: ca.pem
#       cert_file: client.pem
#       key_file: client.key
#       timeout: 10s
alertmanagers: []

alerts:
  # The kinds of finding that send an alert when they lose `min_lost`. Failed runs, overruns and lagging
  # streams always do.
  kinds: [fanout, regression, skew, spill, straggler]
  # The lowest severity that sends an alert: info, warning or critical.
  min_severity: warning
  # The minimum time that the fix would save. With 0s, any loss sends an alert.
  min_lost: 1m
  # A problem of any kind also sends an alert when it has wasted this many core-hours within a day, if
  # that is a fifth of its job's core time. Set `off` to disable this.
  min_lost_core_hours: 10
  # How long an alert stays firing. Keep it above Alertmanager's group_wait plus group_interval.
  hold: 15m
  # If a problem comes back within this time, its alert keeps firing from one run to the next.
  recurrence_window: 4h
  # The same problem sends no new alert for this long, unless it comes back after a clean run, its cost
  # doubles or its severity rises.
  repeat_after: 7d
  # The limit on new alerts of each severity. One summary alert counts the rest.
  max_new_per_hour: 60

labels:
  # Labels for metrics and alerts, taken from Spark properties: {queue: spark.yarn.queue}.
  from_properties: {}
  # Labels for jobs whose whole `app_name`, `user` or `queue` matches an RE2 pattern. The first match
  # wins, but a label from a property wins over any pattern.
  #   from_patterns:
  #     - {label: team, app_name: '(ads|risk)-.*', value: '\1'}
  #     - {label: team, user: 'svc-ml.*', value: ml}
  #     - {label: team, queue: 'root\.(\w+).*', value: '\1'}
  from_patterns: []
  # Applied in order to spark.app.name, so that every run of a job has the same app_name label. Patterns
  # are RE2, and a replacement may use \1 to \9.
  app_name_rules:
    - pattern: '(?i)[0-9a-f]{8}([-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12}'
      replacement: ''
    - pattern: '(^|\D)(?:19|20)\d\d[-_/.]?(?:0[1-9]|1[0-2])[-_/.]?(?:[0-2]\d|3[01])(?:[T _-]?\d\d(?:[-:_.]?\d\d){0,2}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?($|\D)'
      replacement: '\1\2'
    - pattern: '\b\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d\b|\b\d\d?:\d\d(?::\d\d)?\b'
      replacement: ''
    - pattern: '(?i)(^|[\W_])(?:\d[0-9a-f]{7,}|[a-f]+\d[0-9a-f]{6,}|[a-f]{6,}\d[0-9a-f]+)($|[\W_])'
      replacement: '\1\2'
    - pattern: '\d{5,}'
      replacement: ''
    - pattern: '([-_ #:=./(\[]+\d+[)\]]?)+[-_ ]*$'
      replacement: ''
    - pattern: '\([-_ ]*\)|\[[-_ ]*\]'
      replacement: ''
    - pattern: '([-_ .:/])[-_.:/]+|( ) +'
      replacement: '\1\2'
    - pattern: '^[-_ .:/]+|[-_ .:/#=@]+$'
      replacement: ''

# What to mask in a log's text besides credentials, as RE2 regular expressions.
redaction:
  # Text that matches one of these is masked.
  patterns: []
  # If the name of an option or a property matches one of these, its value is masked.
  option_names: []

metrics:
  # How many jobs get series of their own. Those that lose the least time are summed under
  # app_name="other". Alerts are not affected.
  max_app_names: 1000
  # A job's series are dropped when it has not been seen for this long.
  expire_after: 2d

# What executors cost. Reports give amounts of money only if a price is above 0.
prices:
  core_hour: 0
  gib_hour: 0
  currency: 'USD'

# The oldest findings are removed from the state once either limit is passed.
retention:
  max_age: 30d
  max_size: 512MB

# How much lost time makes a warning or a critical finding, for every detector.
severity:
  # Skew, a straggler, a spill or failed tasks are critical if they lost this much.
  critical_loss: 15m
  # A finding that lost this much is a warning, however long its query ran.
  warning_loss: 5m
  # A smaller loss is a warning if it is this share of its query's or run's time.
  warning_share: 20%
  # For that, the loss must be at least this long.
  least_loss: 30s
  # For a finding about a whole run, that share of its core time also counts, from this many
  # core-seconds.
  least_core_seconds: 1000
  # One slow task is a warning if its delay is that share of its query, and at least this long.
  least_delay: 4s
  # A large spill or fan-out is a warning only if its stage took this share of its query's time.
  major_stage: 10%
  # A query that is still running is assumed to last at least this long for each of its cores, up to
  # `critical_loss`.
  time_per_core: 1s

# Each detector's switch and thresholds. `sparkwatch explain KIND` says how they are used.
detectors:
  # One task had far more data than the others, and held up its stage
  skew:
    enabled: true
    # Minimum ratio of the task's bytes or rows to the median task's.
    data_ratio: 3
    # Minimum ratio of its time to the median task's.
    time_ratio: 2
    # Minimum time by which it runs longer than the median task.
    overrun: 3s
    # A task that read less than both this and `rows` must be as late as a straggler.
    bytes: 16MB
    # See `bytes`.
    rows: 500000

  # A task was far slower than others with as much data
  straggler:
    enabled: true
    # Minimum ratio of the task's time to the time expected for its data.
    time_ratio: 3
    # Minimum time by which it runs longer than expected.
    overrun: 8s
    # The most extra time allowed for a new executor's first tasks.
    warm_up: 10s
    # For a task that is this late, a ratio of 2 is enough, here and for skew.
    long_overrun: 10m
    # Minimum ratio of a slow host's or executor's task times to the others'. In a single stage it must be
    # at least 2.
    host_ratio: 1.5
    # Minimum silence of a running stage before `watch` reports it.
    silence: 1m
    # The silence must also be this many times as long as the remaining tasks should need.
    silence_factor: 3
    # Minimum number of that stage's tasks that have ended.
    silence_tasks: 20

  # A stage ran short of memory and wrote data to disk
  spill:
    enabled: true
    # Spill to disk from which a stage can be a warning.
    disk_bytes: 128MB
    # The spill must also be this share of the data that the stage read or shuffled.
    input_share: 20%

  # A join or an explode produced far more rows than it read
  fanout:
    enabled: true
    # Minimum ratio of a join's output rows to those of its larger input.
    join_ratio: 10
    # Minimum ratio of an explode's output rows to its input rows.
    explode_ratio: 50
    # Minimum output rows.
    rows: 1000000
    # Output rows from which the finding can be a warning.
    warning_rows: 10000000

  # All the data went through one task
  single_partition:
    enabled: true
    # Minimum rows in the one task.
    rows: 1000000
    # Minimum duration of its stage.
    time: 2s

  # A filter dropped nearly all its rows, later than it could have
  unpushed_filter:
    enabled: true
    # Minimum rows that reach the filter.
    rows: 1000000
    # Minimum share of those rows that it drops.
    dropped: 98%

  # A whole partitioned table was read for a small part of its rows
  no_partition_pruning:
    enabled: true
    # Minimum partitions that the scan reads.
    partitions: 10
    # For Iceberg and Delta Lake, minimum files read with none skipped.
    files: 100
    # Minimum rows that the scan reads.
    rows: 1000000
    # Minimum share of those rows that the filter drops.
    dropped: 90%

  # Many small files were read or written
  small_files:
    enabled: true
    # Minimum number of files read or written.
    files: 500
    # Their average size must be below this.
    average_size: 2MB
    # Number of files from which it is a warning.
    warning_files: 100000

  # A broadcast is large for the memory that must hold it
  large_broadcast:
    enabled: true
    # Minimum size of the broadcast.
    size: 128MB
    # Minimum share of the driver's or the executors' heap.
    memory_share: 4%
    # Share of that heap from which it is a warning.
    warning_share: 25%
    # Size from which it is always a warning. Spark fails a broadcast at 8 GB.
    warning_size: 4GB

  # Thousands of tasks each did almost nothing
  tiny_tasks:
    enabled: true
    # Minimum tasks in the stage.
    tasks: 1000
    # The median task's time must be below this.
    median_time: 100ms
    # The average task's input must be below this.
    average_size: 1MB

  # Tasks failed, or executors were lost
  task_failures:
    enabled: true
    # Failed attempts in one stage that make a warning. Those on preempted executors do not count.
    warning_tasks: 100

  # A join shuffled both sides, although one was small enough to broadcast
  missed_broadcast:
    enabled: true
    # Maximum uncompressed size of the small side.
    small_side: 32MB
    # Minimum size of the large side.
    large_side: 64MB

  # A join casts its key, because the two sides differ in type
  key_cast:
    enabled: true
    # Minimum rows on the join's larger side.
    rows: 100000

  # The same work was done more than once
  repeated_work:
    enabled: true
    # Minimum rows in each repeat within a query.
    rows: 1000000
    # Minimum total task time for a query to be compared with the run's other queries.
    task_time: 5s

  # Data was cached and never read again
  unused_cache:
    enabled: true
    # Minimum total time of the tasks that filled the cache.
    task_time: 10s

  # Columns were cached and never read
  unused_columns:
    enabled: true

  # Many rows left compiled code, for a Python UDF or a native engine's fallback
  codegen_break:
    enabled: true
    # Minimum rows through the operator.
    rows: 500000
    # Minimum duration of its stage.
    stage_time: 3s

  # Shuffle partitions are far larger than usual
  oversized_partitions:
    enabled: true
    # Minimum compressed shuffle data that the median task reads.
    size: 256MB

  # There were too few tasks to keep the cores busy
  low_parallelism:
    enabled: true
    # Minimum time of the median task, and minimum saving.
    task_time: 5s
    # Minimum share of task slots that the stage leaves empty.
    unused_slots: 25%
    # Minimum number of small queries that one line of code runs in turn.
    serial_queries: 10

  # The cluster waited for the driver
  driver_time:
    enabled: true
    # Gaps between stages that are shorter than this are ignored.
    usual_gap: 2s
    # Time allowed for start-up, from the first executor's arrival.
    start_up: 15s

  # Fewer executors would take about as long
  idle_executors:
    enabled: true
    # The saving assumes that an executor is released after this long without a task.
    idle_timeout: 15s
    # How much longer the run may take on the advised number of executors.
    slowdown: 10%

  # Work waited for executors to arrive
  executor_wait:
    enabled: true

  # Garbage collection took much of every task
  gc_pressure:
    enabled: true
    # Minimum share of the median task's time in garbage collection.
    share: 20%

  # The run, or one of its streams, failed
  run_failed:
    enabled: true
    # Minimum silence of a log before `watch` reports its driver as lost.
    silence: 5m
    # The silence must also be this many times as long as the running work could explain.
    silence_factor: 10

  # A run took far longer than its job usually does
  regression:
    enabled: true
    # Minimum ratio to the job's usual duration, if something unusual explains the delay.
    factor: 1.4
    # Minimum ratio otherwise.
    unexplained_factor: 1.7
    # Minimum time beyond the usual duration.
    least_extra: 30s
    # Minimum number of earlier runs with similar queries.
    least_runs: 5

  # A run is still going, long after its job usually ends
  overrun:
    enabled: true
    # Minimum ratio of the time so far to the job's usual duration.
    factor: 2
    # Minimum time beyond the usual duration.
    least_extra: 30s
    # Minimum number of earlier runs with similar queries.
    least_runs: 5

  # A stream is falling behind
  stream_lag:
    enabled: true
    # How long batches must have run back to back. A backlog must grow for five times as long.
    window: 1m
    # Minimum factor by which the batch time or the backlog has grown.
    growth: 1.5
    # Minimum increase in the batch time.
    extra_time: 3s

  # Executors used far less memory than they asked for
  oversized_memory:
    enabled: true
    # Maximum share of its heap that any executor used.
    peak_share: 30%
    # Minimum size of the heap.
    heap: 4GB
    # Minimum number of heap samples in the log.
    samples: 20

# Changes to `severity` and `detectors` for some jobs. `app_name` is an RE2 regular expression that
# must match the whole of spark.app.name, or of the `app_name` label on alerts. Later entries win.
#   overrides:
#     - app_name: 'nightly-.*'
#       severity: {warning_loss: 10m}
#       detectors:
#         spill: {enabled: false}
overrides: []

# Known findings, which send no alert and fail no --fail-on gate. They are still shown, with the
# reason. Reports print the line to add here. `until` is the last day, in UTC.
#   accept:
#     - app_name: nightly-orders
#       labels: {team: sales}  # optional, as are table, column and until
#       kind: skew
#       table: orders
#       column: customer_id
#       reason: One wholesaler; the job is rewritten in June
#       until: 2027-06-30
accept: []
