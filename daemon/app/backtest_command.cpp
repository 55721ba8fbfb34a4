#include <fmt/format.h>

#include <array>

#include "app/commands.hpp"
#include "app/daemon_commands.hpp"
#include "app/read_logs.hpp"
#include "config/daemon_settings.hpp"
#include "exporters/alerts/backtest.hpp"
#include "report/run_archive.hpp"
#include "text/alert_note.hpp"
#include "text/table.hpp"
#include "text/time_text.hpp"

namespace sparkwatch {
namespace {

struct Totals {
  Backtest backtest;
  RunArchive archive;
  Timestamp first_at = INT64_MAX;
  Timestamp last_at = 0;
};

class BacktestReceiver : public BatchReceiver {
 public:
  BacktestReceiver(const NotificationRule& rule, const std::string& path, Totals& totals)
      : log_(rule, path), path_(path), totals_(totals) {}

  void on_review(const Review& review) override { log_.add_review(review); }
  void on_run_review(const RunReview& review) override { log_.add_review(review); }
  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
  void on_earlier_logs_done() override {}

  void finish(const Run& run) override {
    log_.add_end(run);
    totals_.archive.add(run, path_);
    totals_.backtest.add(std::move(log_), run);
    if (run.started_at != 0) totals_.first_at = std::min(totals_.first_at, run.started_at);
    totals_.last_at = std::max(totals_.last_at, run.latest_event_at);
  }

 private:
  BacktestLog log_;
  std::string path_;
  Totals& totals_;
};

using Row = std::array<std::string, 4>;

Row row_of(const Backtest::Notification& notification) {
  const Labels& labels = notification.labels;
  std::string job = "(past the rate cap)";
  if (labels.contains("app_name")) job = labels.at("app_name");
  if (labels.contains("host")) job = fmt::format("(host {})", labels.at("host"));
  return {format_day(notification.at), notification.kind.empty() ? "summary" : notification.kind, job,
          labels.at("severity")};
}

std::string table(const std::vector<Backtest::Notification>& notifications) {
  std::map<Row, int64_t> counts;
  for (const auto& notification : notifications) ++counts[row_of(notification)];
  Table table{{{"Day (UTC)"}, {"Kind"}, {"Job"}, {"Severity"}, {"Notifications", true}}};
  for (const auto& [row, count] : counts)
    table.rows.emplace_back(row.begin(), row.end()).push_back(std::to_string(count));
  return table.text({}) + "\n";
}

std::string verdict(const Totals& totals, const Backtest::Outcome& outcome) {
  std::string text = fmt::format("{} from {}", counted(std::ssize(outcome.notifications), "notification"),
                                 counted(outcome.runs, "application"));
  if (totals.first_at <= totals.last_at) {
    const std::string first = format_day(totals.first_at);
    const std::string last = format_day(totals.last_at);
    text += first == last ? " on " + first : fmt::format(" between {} and {}", first, last);
  }
  if (outcome.capped > 0) text += fmt::format(". The rate cap held back {}", counted(outcome.capped, "alert"));
  return text + ".\n";
}

}  // namespace

int run_backtest(std::span<const std::string> paths, const DaemonConfig& config) {
  const DaemonSettings settings(config);
  Totals totals;
  Console console;
  AnalysisOptions options = settings.config.analysis;
  options.max_shapes = kShapesForHistory;
  options.reviews_open_runs = true;
  const auto unread = read_logs(paths, options, console, [&](const std::string& path) {
    return std::make_unique<BacktestReceiver>(config.alerts.rule, path, totals);
  });
  totals.archive.judge(options, [&](const RunVerdict& verdict) { totals.backtest.add(verdict, config.alerts.rule); });
  const Backtest::Outcome outcome = totals.backtest.run(config.alerts);
  if (!outcome.notifications.empty()) console.write(table(outcome.notifications));
  console.write(verdict(totals, outcome));
  if (outcome.below_minimum > 0) {
    console.write(
        fmt::format("{} {}.\n", counted(outcome.below_minimum, "finding"), below_minimum_text(config.alerts.rule)));
  }
  return unread.empty() ? exit_status::kDone : exit_status::kUnreadInput;
}

}  // namespace sparkwatch
