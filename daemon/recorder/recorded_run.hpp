#pragma once

#include <memory>
#include <string>

#include "api/query_keeper.hpp"
#include "config/daemon_settings.hpp"

namespace sparkwatch {

// A watched run, with the settings that apply to it.
struct RecordedRun : RunContext {
  std::shared_ptr<const DaemonSettings> settings;
  WatchedDirectory directory;
  Links links;
  std::string app_name;

  [[nodiscard]] JobLabels labels(const Run& run, const Query& query) const {
    return settings->labeller.job(app_name, directory.labels, run, query);
  }
};

}  // namespace sparkwatch
