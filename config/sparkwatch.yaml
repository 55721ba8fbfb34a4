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
  # The same for a remote store, at its most eager. A longer one makes fewer requests.
  remote_poll_interval: 3s
  # A log without an end that has not grown for this long is reported as far as it goes.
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
  # With tls_key_file, serves HTTPS. Both are PEM.
  tls_certificate_file: ''
  tls_key_file: ''
  # How long a client may take to send a request, or to take a response.
  timeout: 30s
  # Past this, the connection that has been idle longest is closed.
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
  # The kinds of finding that notify once they have lost `min_lost`.
  kinds: [fanout, regression, skew, spill, straggler]
  # info, warning or critical.
  min_severity: warning
  # How much sooner its query or run would have ended. 0s lets every loss notify.
  min_lost: 1m
  # A problem of any kind notifies when it has lost this many core-hours within a day, and a fifth of
  # its job's core time in that day. `off` turns that off.
  min_lost_core_hours: 10
  # How long an alert stays firing. Keep it above Alertmanager's group_wait plus group_interval.
  hold: 15m
  # An alert that comes back within this time is held until its job's next run.
  recurrence_window: 4h
  # A problem that has notified stays quiet for this long, unless it is back after a clean run, its cost
  # has doubled or its severity has risen.
  repeat_after: 7d
  # Past this, one summary alert stands for the rest.
  max_new_per_hour: 60

labels:
  # Labels for metrics and alerts, taken from Spark properties: {queue: spark.yarn.queue}.
  from_properties: {}
  # Labels for jobs whose `app_name`, `user` or `queue` matches an RE2 pattern as a whole. For each
  # label the first match wins, unless a property gives it.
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
  # Every match is masked.
  patterns: []
  # An option or a property whose name has a match has its value masked.
  option_names: []

metrics:
  # The jobs that lose least are counted as `other`, with their labels. Alerts are not affected.
  max_app_names: 1000
  # A name's series are dropped after this long without news of it.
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
  # Skew, a straggler, a spill or failed tasks that lost this much are critical.
  critical_loss: 15m
  # A finding that lost this much is a warning, however long its query ran.
  warning_loss: 5m
  # A smaller loss or delay is a warning only if it is this share of its query's time.
  warning_share: 20%
  # The least loss that can be a warning by its share.
  least_loss: 30s
  # The same for the core time that a finding about a run would free.
  least_core_seconds: 1000
  # The least overrun of one task that can be a warning by its share.
  least_delay: 4s
  # An amount of data is a warning only in a stage that took this share of its query's time.
  major_stage: 10%
  # Until a query ends, it is taken to last at least this long for each of its cores, up to
  # `critical_loss`.
  time_per_core: 1s

# Each detector's switch and thresholds. `sparkwatch explain KIND` says how they are used.
detectors:
  # A task had far more data than the median, and was slow for it
  skew:
    enabled: true
    # The task has this many times the median task's bytes or rows.
    data_ratio: 3
    # It takes this many times as long as the median task.
    time_ratio: 2
    # It runs this much longer than the median task.
    overrun: 3s
    # With fewer bytes than this, and fewer than `rows`, it must overrun as a straggler would.
    bytes: 16MB
    # The minimum in rows that goes with `bytes`.
    rows: 500000

  # A task was far slower than the median on similar input
  straggler:
    enabled: true
    # The task takes this many times as long as its data accounts for.
    time_ratio: 3
    # It runs this much longer than its data accounts for.
    overrun: 8s
    # A new executor's first tasks are allowed up to this much more.
    warm_up: 10s
    # A task that overruns by this much need only be at twice the median, in time and, for skew, in data.
    long_overrun: 10m
    # A slow host or executor takes this many times as long as the others. In a single stage it takes at
    # least twice.
    host_ratio: 1.5
    # A running stage must be silent this long to be reported.
    silence: 1m
    # And this many times as long as its unfinished tasks would need at the pace of its finished ones.
    silence_factor: 3
    # And the ends of this many of its tasks must be in the log.
    silence_tasks: 20

  # An operator or a shuffle write went to disk
  spill:
    enabled: true
    # A stage that spills this much to disk can be a warning.
    disk_bytes: 128MB
    # That must also be this share of what the stage read or shuffled.
    input_share: 20%

  # A join or an explode gave far more rows than its larger input
  fanout:
    enabled: true
    # A join gives this many times the rows of its larger input.
    join_ratio: 10
    # A Generate, which is there to add rows, gives this many times its input.
    explode_ratio: 50
    # It gives at least this many rows.
    rows: 1000000
    # This many rows can be a warning.
    warning_rows: 10000000

  # All the data went through one task
  single_partition:
    enabled: true
    # The one task handles this many rows.
    rows: 1000000
    # It takes this long.
    time: 2s

  # A filter threw away nearly all of its rows, later than it could have
  unpushed_filter:
    enabled: true
    # The filter is given this many rows.
    rows: 1000000
    # It drops this share of them.
    dropped: 98%

  # A partitioned table was read whole for a small part of its rows
  no_partition_pruning:
    enabled: true
    # The scan reads this many of the table's partitions.
    partitions: 10
    # Or it reads this many files of a table format, and skips none.
    files: 100
    # It gives this many rows.
    rows: 1000000
    # The filter above it drops this share of them.
    dropped: 90%

  # Many small files were read or written
  small_files:
    enabled: true
    # This many files are read or written.
    files: 500
    # They are smaller than this on average.
    average_size: 2MB
    # This many are a warning.
    warning_files: 100000

  # A broadcast is large against the memory that must hold it
  large_broadcast:
    enabled: true
    # The broadcast is this large.
    size: 128MB
    # It is this share of the driver's or an executor's heap, or half of `warning_size`.
    memory_share: 4%
    # This share of that heap is a warning.
    warning_share: 25%
    # So is this size, since Spark fails a broadcast at 8 GB.
    warning_size: 4GB

  # Thousands of tasks each did next to nothing
  tiny_tasks:
    enabled: true
    # The stage has this many tasks, and at least five for each core.
    tasks: 1000
    # Their median runs for less than this.
    median_time: 100ms
    # They read less than this on average.
    average_size: 1MB

  # Tasks failed, or executors were lost
  task_failures:
    enabled: true
    # This many failed attempts in one stage are a warning, unless their executors were preempted.
    warning_tasks: 100

  # A shuffle join had a side that would have fitted a broadcast
  missed_broadcast:
    enabled: true
    # One side is at most this large, uncompressed.
    small_side: 32MB
    # The other is at least this large, and ten times the first.
    large_side: 64MB

  # A join casts its key, because the two sides differ in type
  key_cast:
    enabled: true
    # One side of the join has this many rows.
    rows: 100000

  # The same work was done again
  repeated_work:
    enabled: true
    # Within a query, each repeat handles this many rows.
    rows: 1000000
    # Queries are compared with each other if their tasks took this long in all.
    task_time: 5s

  # Data was cached and never read again
  unused_cache:
    enabled: true
    # The tasks that filled the cache took this long in all.
    task_time: 10s

  # Columns were carried into a cache and never read
  unused_columns:
    enabled: true

  # Many rows leave compiled code, for a Python UDF or for row-by-row Spark
  codegen_break:
    enabled: true
    # This many rows pass through the operator.
    rows: 500000
    # Its stage takes this long.
    stage_time: 3s

  # Shuffle partitions are far larger than usual
  oversized_partitions:
    enabled: true
    # The median task reads this much shuffled data, as it is stored.
    size: 256MB

  # There were too few tasks for the slots
  low_parallelism:
    enabled: true
    # The stage's median task takes this long, and the fix saves this much.
    task_time: 5s
    # Its waves of tasks leave this share of the slots unused.
    unused_slots: 25%
    # One line of code starts this many narrow queries, one after another.
    serial_queries: 10

  # The cluster waited for the driver
  driver_time:
    enabled: true
    # A gap between stages counts if it is longer than this.
    usual_gap: 2s
    # The first gap counts from this long after the first executor came.
    start_up: 15s

  # Fewer executors would take about as long
  idle_executors:
    enabled: true
    # An executor could be let go after this long without a task.
    idle_timeout: 15s
    # Fewer executors are advised if the run would take at most this much longer.
    slowdown: 10%

  # Work waited for executors to arrive
  executor_wait:
    enabled: true

  # Garbage collection took much of every task
  gc_pressure:
    enabled: true
    # A stage's median task spends this much of its time in garbage collection.
    share: 20%

  # The run, or one of its streams, did not do its work
  run_failed:
    enabled: true
    # The least silence of a log that can prove its driver gone (`watch` only).
    silence: 5m
    # The silence is this many times as long as the open work could have kept the log waiting.
    silence_factor: 10

  # A run took far longer than its job usually does
  regression:
    enabled: true
    # How many times its usual length a run must take, if its cause is itself unusual.
    factor: 1.4
    # The same for any other run.
    unexplained_factor: 1.7
    # The least extra time.
    least_extra: 30s
    # How many earlier runs must have done the same work.
    least_runs: 5

  # A run is still going, long after its job usually ends
  overrun:
    enabled: true
    # How many times its usual length a run must have been going.
    factor: 2
    # The least time by which it is late.
    least_extra: 30s
    # How many earlier runs must have had its queries.
    least_runs: 5

  # A stream is falling behind
  stream_lag:
    enabled: true
    # Batches have run back to back for this long, and for six batches. A backlog must grow for five times
    # as long.
    window: 1m
    # Batch time or the backlog has grown by this factor in that time.
    growth: 1.5
    # A batch takes at least this much longer.
    extra_time: 3s

  # Peak memory is far below what was asked for
  oversized_memory:
    enabled: true
    # No executor was seen to use more than this share of its heap.
    peak_share: 30%
    # The heap is at least this large.
    heap: 4GB
    # The log holds this many samples of the heap.
    samples: 20

# Changes to `severity` and `detectors` for some jobs. `app_name` is an RE2 regular expression that
# must match the whole of spark.app.name, or of the `app_name` label on alerts. Later entries win.
#   overrides:
#     - app_name: 'nightly-.*'
#       severity: {warning_loss: 10m}
#       detectors:
#         spill: {enabled: false}
overrides: []

# Findings that notify nobody and fail no gate. They are still shown, with the reason. Each finding
# offers its line for this list. `until` is the last day, in UTC.
#   accept:
#     - app_name: nightly-orders
#       labels: {team: sales}  # optional, as are table, column and until
#       kind: skew
#       table: orders
#       column: customer_id
#       reason: One wholesaler; the job is rewritten in June
#       until: 2027-06-30
accept: []
