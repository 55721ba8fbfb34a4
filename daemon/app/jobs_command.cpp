#include "app/jobs_command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "api/fleet_json.hpp"
#include "app/commands.hpp"
#include "app/read_logs.hpp"
#include "config/daemon_settings.hpp"
#include "report/fleet_text.hpp"
#include "report/run_archive.hpp"

namespace sparkwatch {
namespace {

// Keeps a log's costliest findings as they finally stand, and archives its run.
class FleetReceiver : public BatchReceiver {
 public:
  FleetReceiver(RunArchive& archive, std::string path) : archive_(archive), path_(std::move(path)) {}

  void on_review(const Review& review) override {
    for (const std::string& id : review.withdrawn) findings_.erase(id);
    if (review.final) add(review.findings);
  }
  void on_run_review(const RunReview& review) override {
    if (review.final) add(review.findings);
  }
  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
  void on_earlier_logs_done() override {}
  void finish(const Run& run) override { archive_.add(run, path_, take_worst()); }

 private:
  static constexpr size_t kMostFindings = 500;

  void add(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) findings_.insert_or_assign(finding.id, finding);
    if (findings_.size() < 2 * kMostFindings) return;
    for (const Finding& finding : take_worst()) findings_.emplace(finding.id, finding);
  }

  std::vector<Finding> take_worst() {
    std::vector<Finding> worst;
    for (auto& [id, finding] : std::exchange(findings_, {})) worst.push_back(std::move(finding));
    std::ranges::stable_sort(worst, more_costly);
    std::ranges::stable_sort(worst, std::greater(), &Finding::severity);
    worst.resize(std::min(worst.size(), kMostFindings));
    return worst;
  }

  RunArchive& archive_;
  std::string path_;
  std::map<std::string, Finding> findings_;
};

}  // namespace

int run_jobs(std::span<const std::string> paths, const DaemonConfig& config, const Invocation& given) {
  AnalysisOptions options = DaemonSettings(config).config.analysis;
  options.max_shapes = kShapesForHistory;
  Console console;
  RunArchive archive;
  std::vector<std::string> unread;
  const auto open = [&](const std::string& path) { return std::make_unique<FleetReceiver>(archive, path); };
  for (const InputProblem& problem : read_logs(paths, options, console, open)) {
    unread.push_back(fmt::format("{}: {}", problem.path, problem.cause));
  }
  archive.judge(options);
  archive.read([&](Database& database) {
    const Fleet fleet = load_fleet(database, given.fleet);
    const std::string& currency = options.prices.currency;
    if (given.json)
      return write_jobs_report(database, fleet, unread, [&](std::string_view text) { console.write(text); });
    console.write(given.csv        ? fleet_csv(fleet)
                  : given.markdown ? fleet_markdown(fleet, currency, std::ssize(unread))
                                   : fleet_text(fleet, currency, Terminal::of(STDOUT_FILENO)));
  });
  return unread.empty() ? exit_status::kDone : exit_status::kUnreadInput;
}

}  // namespace sparkwatch
