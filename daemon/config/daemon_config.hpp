#pragma once

#include <map>
#include <string>
#include <vector>

#include "exporters/options.hpp"
#include "pipeline/watch.hpp"
#include "store/retention.hpp"
#include "web/server.hpp"

namespace sparkwatch {

struct WatchedDirectory {
  std::string path;
  std::map<std::string, std::string> labels;
  std::string history_server_url;  // if it differs from the common one
};

// Everything that `watch` and `backtest` can be told.
struct DaemonConfig {
  std::vector<WatchedDirectory> directories;
  std::string state_dir;  // empty for the user's XDG state directory
  ServerOptions server;
  std::string history_server_url;
  WatchOptions watching;
  AnalysisOptions analysis;  // `mapped_properties` is filled in from `labels`
  LabelOptions labels;
  AlertOptions alerts;
  std::vector<AlertmanagerPeer> alertmanagers;
  MetricOptions metrics;
  Retention retention;
};

}  // namespace sparkwatch
