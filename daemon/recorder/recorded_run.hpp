#pragma once

#include <memory>

#include "api/query_keeper.hpp"
#include "config/daemon_settings.hpp"

namespace sparkwatch {

// A watched run, with the settings that apply to it.
struct RecordedRun : RunContext {
  std::shared_ptr<const DaemonSettings> settings;
  WatchedDirectory directory;
  Links links;
};

}  // namespace sparkwatch
