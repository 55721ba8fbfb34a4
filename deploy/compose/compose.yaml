# SPARK_LOGS=/var/log/spark-events docker compose up --detach    (without SPARK_LOGS, the sample logs)
# Every port is published on this machine's loopback only.
name: sparkwatch

x-reads-logs: &reads-logs
  restart: unless-stopped
  group_add: ['${SPARK_LOGS_GROUP:-185}'] # only their owner and group can read Spark's files
x-logs: &logs
  type: bind
  source: ${SPARK_LOGS:-../../test/logs/demo}
  target: /spark-events
  read_only: true

services:
  history-server:
    <<: *reads-logs
    image: apache/spark:4.1.2
    command:
      - /opt/spark/bin/spark-class
      - org.apache.spark.deploy.history.HistoryServer
      - --properties-file
      - /etc/spark-defaults.conf
    volumes: [*logs, './spark-defaults.conf:/etc/spark-defaults.conf:ro']
    ports: ['127.0.0.1:18080:18080']

  sparkwatch:
    <<: *reads-logs
    build: ../..
    command:
      - watch
      - --config=/etc/sparkwatch/sparkwatch.yaml
      - --spark-conf=/etc/spark-defaults.conf
      # A state for each directory, or the next one's old logs would all look new, and alert.
      - --state-dir=/var/lib/sparkwatch/state${SPARK_LOGS:-}
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    volumes:
      - *logs
      - ./spark-defaults.conf:/etc/spark-defaults.conf:ro
      - ./sparkwatch.yaml:/etc/sparkwatch/sparkwatch.yaml:ro
      - sparkwatch:/var/lib/sparkwatch
    ports: ['127.0.0.1:18090:18090']

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus
    ports: ['127.0.0.1:9090:9090']

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yaml
      - --storage.path=/alertmanager
      - --data.retention=192h
      - --web.external-url=http://localhost:9093
    volumes: ['../alertmanager:/etc/alertmanager:ro', 'alertmanager:/alertmanager']
    ports: ['127.0.0.1:9093:9093']

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true' # to view only
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sparkwatch-fleet.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/sparkwatch.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/sparkwatch.yaml:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ['127.0.0.1:3000:3000']

volumes:
  sparkwatch:
  prometheus:
  alertmanager:
