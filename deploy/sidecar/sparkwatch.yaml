# config/sparkwatch.yaml has every key. The log directory comes from the History Server's spark-defaults.conf.
alertmanagers: [] # EDIT: every peer, such as [http://alertmanager-0.alertmanager-operated.monitoring:9093]
history_server_url: '' # EDIT: where people reach the History Server
state_dir: /var/lib/sparkwatch
server:
  listen: ':18090'
  external_url: '' # EDIT: where people reach the Service `sparkwatch`, if you give it an Ingress
  password_file: /var/lib/sparkwatch/password
