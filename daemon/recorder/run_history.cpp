#include "recorder/run_history.hpp"

#include <algorithm>
#include <optional>

#include "exporters/alerts/slow_runs.hpp"
#include "pipeline/acceptance.hpp"
#include "pipeline/clock.hpp"
#include "recorder/history_judge.hpp"
#include "recorder/run_alerts.hpp"
#include "store/finding_table.hpp"
#include "store/verdicts.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kLeastPauseMs = 5 * kSecondMs;
constexpr int64_t kRenewOverrunMs = kMinuteMs;

}  // namespace

void RunHistory::check(const OpenRun& open) {
  if (open.now < next_check_at_) return;
  const Run& run = open.run;
  const auto& config = recorded_.settings->config;
  OverrunCheck result;
  state_.read([&](Database& database) {
    if (job_has_unjudged(database, recorded_.key)) {  // its history is still being read
      result.due_at = open.now;
      return;
    }
    result = find_overrun(open, load_history(database, recorded_.key, run.started_at, std::nullopt),
                          config.analysis.tuning(run));
  });
  // The queries that it goes on to run can change what is usual for it.
  constexpr int64_t kChecksInADoubling = 10;
  const int64_t pause_ms = std::max(kLeastPauseMs, (open.now - run.started_at) / kChecksInADoubling);
  next_check_at_ = std::min(open.now + pause_ms, result.due_at);
  on_time_until_ = result.due_at == INT64_MAX ? 0 : result.due_at;
  if (!result.finding) return;
  apply_acceptances({&*result.finding, 1}, run.job, config.analysis.tuning(run), open.now);

  next_check_at_ = open.now + std::min(kRenewOverrunMs, config.alerts.hold_ms / 2);
  bool found_before = false;
  state_.transact([&](Database& database) {
    found_before = load_progress(database, recorded_.key, result.finding->id).has_value();
    save_slow_run(database, recorded_.key, *result.finding);
    const SightingContext context{config.alerts.rule, recorded_.links, recorded_.key, recorded_.history_before};
    const RunUpdate update = slow_run_update(context, run, result.finding, found_before);
    state_.alerts().decide([&](AlertPolicy& policy, Timestamp now) { policy.update(update, now); });
  });
  if (!found_before) print_news(slow_run_text(config.alerts.rule, *result.finding, run));
}

// An overrun's alert is left to the verdict, or if the run failed, to lapse.
void RunHistory::finish(Database& database, const Run& run) const {
  const std::optional<StoredFinding> slow = load_finding(database, recorded_.key, slow_run_id(run));
  if (slow && slow->finding.provisional) delete_finding(database, recorded_.key, slow->finding.id);
  const Timestamp now = wall_clock();
  const bool is_news = run.latest_event_at >= recorded_.history_before;
  save_to_history(database, recorded_.key, run,
                  is_news ? RunOrigin{now + kDayMs, recorded_.directory.path} : RunOrigin{}, now);
}

}  // namespace sparkwatch
