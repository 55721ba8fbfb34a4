#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compare/gate.hpp"
#include "model/finding.hpp"
#include "report/formats.hpp"
#include "store/fleet.hpp"
#include "web/server.hpp"

namespace sparkwatch {

enum class Command : uint8_t {
  print,
  watch,
  analyze,
  plan,
  compare,
  jobs,
  backtest,
  mcp,
  explain,
  check_config,
  default_config
};

// What the command line asks for. Empty fields were not given.
struct Invocation {
  Command command = Command::print;
  std::string text;  // to print: the help or the version

  std::vector<std::string> paths;
  std::string config_file;
  std::string spark_conf_file;
  Shard shard;

  std::optional<ListenAddress> listen;
  std::vector<std::string> alertmanagers;
  std::string history_server_url;
  std::string external_url;
  std::string state_dir;

  bool json = false;
  bool html = false;
  bool csv = false;
  std::optional<std::string> app;
  std::optional<Severity> fail_on;
  std::vector<compare::RiseLimit> max_rises;
  PlanChoice plans;
  FleetFilter fleet;

  std::string kind;
  bool markdown = false;
};

// Throws UsageError.
Invocation parse_command_line(int count, const char* const* arguments);

}  // namespace sparkwatch
