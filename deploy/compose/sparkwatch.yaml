alertmanagers: [http://alertmanager:9093]
history_server_url: http://localhost:18080
server:
  listen: ':18090'
  external_url: http://localhost:18090
  password_file: /var/lib/sparkwatch/password
labels:
  from_properties: {team: spark.team}
