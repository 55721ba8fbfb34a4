#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "api/page_json.hpp"
#include "config/daemon_settings.hpp"

namespace sparkwatch {

// Which run a log holds, and what the settings say of it.
struct RecordedRun {
  uint64_t key = 0;
  Timestamp history_before = 0;  // what ended before this is stored and counted, but notifies nobody
  std::shared_ptr<const DaemonSettings> settings;
  WatchedDirectory directory;
  Links links;
  std::string app_name;

  [[nodiscard]] PageContext context(const Run& run) const { return {run, key, app_name, links.history_server}; }
  [[nodiscard]] JobLabels labels(const Run& run, const Query& query) const {
    return settings->labeller.job(app_name, directory.labels, run, query);
  }
};

}  // namespace sparkwatch
