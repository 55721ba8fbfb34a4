#include "exporters/metrics/health_metrics.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxAddressBytes = 1024;

void expose_reading(Exposition& out, const WatchStatus& watch) {
  constexpr Family kLogs{"logs", "Logs in the watched directories."};
  out.add(kLogs, watch.waiting_logs, {{"state", "waiting"}});
  out.add(kLogs, watch.live_logs, {{"state", "live"}});
  out.add(kLogs, watch.finished_logs, {{"state", "finished"}});
  out.add(kLogs, watch.unreadable_logs, {{"state", "unreadable"}});
  out.add({"read_bytes_total", "Bytes of logs read, after decompression."}, watch.read_bytes);
  out.add({"behind_bytes", "Stored bytes of logs that are not read yet."}, watch.bytes_behind);
  for (const WatchStatus::Directory& directory : watch.directories) {
    const Labels which = directory_label(directory.path);
    out.add_time({"last_good_poll_timestamp_seconds", "When the directory was last listed, or 0."},
                 directory.last_good_poll, which);
    out.add({"source_errors_total", "Failures to list the directory or to read a log in it."}, directory.source_errors,
            which);
    if (directory.last_new_log != 0) {
      out.add_time({"last_new_log_timestamp_seconds", "When a new log was last found in the directory."},
                   directory.last_new_log, which);
    }
    if (const std::optional<RequestCounts>& requests = directory.requests) {
      constexpr Family kRequests{"store_requests_total", "Requests made of a remote store."};
      out.add(kRequests, requests->lists, which, {{"operation", "list"}});
      out.add(kRequests, requests->statuses, which, {{"operation", "status"}});
      out.add(kRequests, requests->reads, which, {{"operation", "read"}});
    }
  }
}

void expose_alerting(Exposition& out, const AlertStatus& alerts) {
  out.add({"alerts_capped_total", "Alerts that the rate cap held back."}, alerts.capped);
  for (const PeerStatus& peer : alerts.peers) {
    const Labels which{{"alertmanager", plain_text(peer.name, kMaxAddressBytes)}};
    out.add({"alerts_sent_total", "Alerts that the Alertmanager accepted, re-sends included."}, peer.sent, which);
    out.add({"alerts_failed_total", "Alerts in posts that failed. They are sent again."}, peer.failed, which);
    out.add({"alerts_dropped_total", "Alerts given up after three days of failures."}, peer.dropped, which);
    out.add({"alerts_waiting", "Alerts that the Alertmanager has not heard of yet."}, peer.waiting, which);
  }
}

}  // namespace

Labels directory_label(const std::string& path) { return {{"directory", plain_text(path, kMaxAddressBytes)}}; }

void expose_health(Exposition& out, const Health& health) {
  out.add({"build_info", "Always 1, with the version as a label."}, 1.0, {{"version", std::string(health.version)}});
  out.add_time({"start_timestamp_seconds", "When the daemon started, and its counters with it."}, health.started_at);
  if (!health.external_url.empty()) {
    out.add({"page_info", "Always 1, with the public address of the pages as a label."}, 1.0,
            {{"url", plain_text(health.external_url, kMaxAddressBytes)}});
  }
  out.add({"shards", "How many processes share the logs."}, health.shards);
  out.add({"config_last_reload_successful", "0 if the last reload was refused."}, health.config_loaded ? 1.0 : 0.0);
  out.add({"state_healthy", "0 if the state is damaged, too new or cannot be written."},
          health.state_usable ? 1.0 : 0.0);
  out.add({"state_errors_total", "Failures to open, read or write the state."}, health.state_errors);
  expose_reading(out, health.watch);
  expose_alerting(out, health.alerts);
}

}  // namespace sparkwatch
