#include "app/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "app/compare_command.hpp"
#include "app/console.hpp"
#include "app/daemon_commands.hpp"
#include "app/jobs_command.hpp"
#include "app/logging.hpp"
#include "app/mcp_transports.hpp"
#include "app/pages.hpp"
#include "app/read_logs.hpp"
#include "config/config_file.hpp"
#include "config/daemon_settings.hpp"
#include "config/spark_conf.hpp"
#include "config/user_input.hpp"
#include "pipeline/run_choice.hpp"
#include "remote/location.hpp"
#include "text/manual.hpp"

namespace sparkwatch {
namespace {

// Flags replace a list in the file, but an item that both name keeps its other settings from the file.
template <typename Item>
void replace_list(std::vector<Item>& list, std::string Item::*name, const std::vector<std::string>& given) {
  if (given.empty()) return;
  const auto plain = [](const std::string& text) { return (std::filesystem::absolute(text) / "").lexically_normal(); };
  std::vector<Item> chosen;
  for (const std::string& text : given) {
    const auto known = std::ranges::find_if(list, [&](const Item& item) { return plain(item.*name) == plain(text); });
    chosen.push_back(known == list.end() ? Item{} : *known);
    chosen.back().*name = text;
  }
  list = std::move(chosen);
}

DaemonConfig configure(const Invocation& given) {
  DaemonConfig config = given.config_file.empty() ? DaemonConfig{} : read_config(given.config_file);
  std::vector<std::string> paths = given.paths;
  if (std::ranges::count(paths, "") > 0) throw UsageError("a path is empty; is a shell variable unset?");
  for (std::string& path : paths) path = normal_location(path);
  if (!given.spark_conf_file.empty()) {
    const SparkConf spark_conf(given.spark_conf_file);
    config.analysis.stores = spark_conf.stores();
    const bool only_reaches_stores = !spark_conf.names_log_directory() && !config.directories.empty();
    if (paths.empty() && !only_reaches_stores) paths = {spark_conf.log_directory()};
  }
  replace_list(config.directories, &WatchedDirectory::path, paths);
  if (config.directories.empty()) {
    throw UsageError("no logs to read: give a path, or --spark-conf, or `directories` in the configuration");
  }
  // Settings that cannot work are refused now, and not by a thread that has begun to read.
  for (const WatchedDirectory& directory : config.directories) source_for(directory.path, config.analysis.stores);
  replace_list(config.alertmanagers, &AlertmanagerPeer::url, given.alertmanagers);
  config.analysis.shard = given.shard;
  if (given.listen) config.server.listen = *given.listen;
  if (!given.external_url.empty()) config.server.external_url = given.external_url;
  if (!given.history_server_url.empty()) config.history_server_url = given.history_server_url;
  if (!given.state_dir.empty()) config.state_dir = given.state_dir;
  return config;
}

std::vector<std::string> paths_of(const DaemonConfig& config) {
  std::vector<std::string> paths;
  paths.reserve(config.directories.size());
  for (const WatchedDirectory& directory : config.directories) paths.push_back(directory.path);
  return paths;
}

std::unique_ptr<Report> report_for(const Invocation& given, const DaemonConfig& config, Console& console) {
  Outlet outlet{.write = [&](std::string_view text) { console.write(text); },
                .warn = [&](std::string_view message) { console.warn(message); },
                .terminal = Terminal::of(STDOUT_FILENO)};
  if (given.command == Command::plan) return plan_report(std::move(outlet), given.plans);
  if (given.markdown) return markdown_report(std::move(outlet));
  if (given.html) {
    HtmlOptions options = html_options(config);
    if (given.command == Command::jobs) options.history = {DaemonSettings(config).config.analysis, given.fleet};
    return html_report(std::move(outlet), std::move(options));
  }
  return given.json ? json_report(std::move(outlet)) : text_report(std::move(outlet), config.alerts.rule);
}

int run_report(const Invocation& given) {
  const DaemonConfig config = configure(given);
  Console console;
  const auto report = report_for(given, config, console);
  AnalysisOptions options = DaemonSettings(config).config.analysis;
  if (given.html) options.max_shapes = kShapesForHistory;  // by which its pages compare runs
  report->unread = read_logs(
      paths_of(config), options, console, [&](const std::string& log_path) { return report->open(log_path); },
      [&](const LogLocation& log) { return !given.app || is_log_of(*given.app, log, options); });
  if (given.app && report->applications == 0) {
    const InputProblem& none = report->unread.emplace_back(InputProblem{
        fmt::to_string(fmt::join(paths_of(config), ", ")), fmt::format("no run has the id or name `{}`", *given.app)});
    console.error(none.path + ": " + none.cause);
  }
  report->close();
  if (!report->unread.empty()) return exit_status::kUnreadInput;
  const bool reached = given.fail_on && report->findings.at_least(*given.fail_on) > 0;
  return reached ? exit_status::kFindingReached : exit_status::kDone;
}

std::string explanation(const Invocation& given) {
  if (given.markdown) return manual_markdown();
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  if (given.kind.empty()) return detector_list(terminal);
  if (const Detector* detector = detector_for(given.kind)) return detector_entry(*detector, terminal);
  throw UsageError(fmt::format("unknown kind `{}`; the nearest is `{}`, and `sparkwatch explain` lists them all",
                               given.kind, nearest(given.kind, detector_kinds())));
}

std::string config_verdict(const std::string& path) {
  const DaemonConfig config = read_config(path);
  try {
    check_server_files(config.server);
  } catch (const std::runtime_error& error) {
    throw UsageError(fmt::format("{}: {}", path, error.what()));
  }
  return printable(path) + " is valid\n";
}

int print(std::string_view text) {
  write_output(text);
  return exit_status::kDone;
}

}  // namespace

int run(const Invocation& invocation) {
  switch (invocation.command) {
    case Command::watch:
      start_logging(LogStyle::daemon);
      return run_watch([&] { return configure(invocation); });
    case Command::jobs: {
      if (invocation.html) return run_report(invocation);
      const DaemonConfig config = configure(invocation);
      return run_jobs(paths_of(config), config, invocation);
    }
    case Command::backtest: {
      const DaemonConfig config = configure(invocation);
      return run_backtest(paths_of(config), config);
    }
    case Command::mcp: {
      const DaemonConfig config = configure(invocation);
      return run_mcp(paths_of(config), config);
    }
    case Command::compare: {
      const DaemonConfig config = configure(invocation);
      return run_compare(config.directories.front().path, config.directories.back().path,
                         DaemonSettings(config).config.analysis, invocation);
    }
    case Command::analyze:
    case Command::plan:
      return run_report(invocation);
    case Command::explain:
      return print(explanation(invocation));
    case Command::check_config:
      return print(config_verdict(invocation.config_file));
    case Command::default_config:
      return print(default_config_text());
    case Command::print:
      break;
  }
  return print(invocation.text);
}

}  // namespace sparkwatch
