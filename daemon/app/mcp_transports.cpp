#include "app/mcp_transports.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <iostream>
#include <stdexcept>

#include "app/commands.hpp"
#include "app/pages.hpp"
#include "app/read_logs.hpp"
#include "config/daemon_settings.hpp"
#include "mcp/protocol.hpp"
#include "model/text.hpp"
#include "report/storing_report.hpp"

namespace sparkwatch {
namespace {

// Reads the logs on a thread of its own, since a client soon gives up on a server that does not greet it.
class McpLogs {
 public:
  McpLogs(std::span<const std::string> paths, const DaemonConfig& config, Console& console)
      : reading_(std::async(std::launch::async, [this, paths, &config, &console] { read(paths, config, console); })) {}

  ~McpLogs() { is_wanted_ = false; }

  std::string ask(const mcp::Question& question) {
    constexpr std::chrono::seconds kLongestWait{30};  // half of a client's usual timeout
    if (reading_.wait_for(kLongestWait) != std::future_status::ready)
      throw std::runtime_error("The logs are still being read. Ask again.");
    reading_.get();
    const std::string unread = gap_lines("incomplete:", report_->unread_sentences(), {});
    if (report_->applications == 0) throw std::runtime_error("No run could be read.\n" + unread);
    std::string answer;
    report_->transact([&](Database& database) { answer = question(database); });
    return answer + unread;
  }

  // Reads no further log. Returns whether all that were tried could be read.
  bool stop() {
    is_wanted_ = false;
    reading_.get();
    return report_->unread.empty();
  }

 private:
  void read(std::span<const std::string> paths, const DaemonConfig& config, Console& console) {
    AnalysisOptions options = DaemonSettings(config).config.analysis;
    options.max_shapes = kShapesForHistory;
    Outlet outlet{.write = [](std::string_view /*text*/) {},
                  .warn = [&](std::string_view text) { console.warn(text); }};
    report_ = std::make_unique<StoringReport>(std::move(outlet), html_options(config).history_server, options);
    report_->unread = read_logs(
        paths, options, console, [&](const std::string& path) { return report_->open(path); },
        [&](const LogLocation& /*log*/) { return is_wanted_.load(); });
    if (is_wanted_) report_->close();
  }

  std::unique_ptr<StoringReport> report_;
  std::atomic<bool> is_wanted_ = true;
  std::shared_future<void> reading_;  // last, since it waits for the thread that uses the rest
};

std::string ask_daemon(DaemonState* state, const mcp::Question& question) {
  constexpr const char* kUnavailable = "The state cannot be read; the daemon's log says why.";
  if (state == nullptr) throw std::runtime_error(kUnavailable);
  std::string answer;
  try {
    state->read([&](Database& database) { answer = question(database); });
  } catch (const StateError&) {
    throw std::runtime_error(kUnavailable);
  }
  return answer;
}

}  // namespace

Route mcp_route(const std::function<DaemonState*()>& state) {
  const auto handler = [state](const Request& request) -> Response {
    if (request.method != "POST")
      return {.status = 405, .body = "POST a Model Context Protocol message.\n", .allow = "POST"};
    if (!request.mcp_version.empty() && !mcp::speaks_version(request.mcp_version))
      return {.status = 400,
              .body = "This MCP-Protocol-Version is not supported; send `initialize` to agree on one.\n"};
    mcp::Reply reply =
        mcp::reply_to(request.body, [&](const mcp::Question& question) { return ask_daemon(state(), question); });
    if (reply.json.empty()) return {.status = 202};
    return {reply.is_malformed ? 400 : 200, "application/json", std::move(reply.json)};
  };
  return {.path = "/mcp", .handler = handler, .accepts_post = true};
}

int run_mcp(std::span<const std::string> paths, const DaemonConfig& config) {
  Console console;
  McpLogs logs(paths, config, console);
  for (std::string line; std::getline(std::cin, line);) {
    if (trimmed(line).empty()) continue;
    const mcp::Reply reply = mcp::reply_to(line, [&](const mcp::Question& question) { return logs.ask(question); });
    if (!reply.json.empty()) console.write(reply.json + "\n");
  }
  return logs.stop() ? exit_status::kDone : exit_status::kUnreadInput;
}

}  // namespace sparkwatch
