#include "recorder/history_judge.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <string>

#include "exporters/alerts/slow_runs.hpp"
#include "pipeline/clock.hpp"
#include "recorder/run_alerts.hpp"
#include "store/verdicts.hpp"
#include "text/alert_note.hpp"
#include "text/finding_text.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kWaitForOlderRunsMs = 2 * kMinuteMs;
constexpr std::chrono::milliseconds kJudgeFor{100};

void judge_batch(DaemonState& state, Timestamp whole_since) {
  const auto settings = state.settings();
  std::map<Job, Tally> tallies;
  std::string news;
  state.transact([&](Database& database) {
    for (const RunVerdict& verdict : judge_some_runs(database, settings->config.analysis, whole_since)) {
      const Run& run = verdict.stored.run;
      const bool is_news = wall_clock() < verdict.origin.news_until;
      const Links links = is_news ? settings->links_for(settings->directory_of(verdict.origin.directory)) : Links{};
      const SightingContext context{settings->config.alerts.rule, links, verdict.stored.entry.key,
                                    is_news ? 0 : INT64_MAX};
      const RunUpdate update = slow_run_update(context, run, verdict.regression, verdict.regressed_before);
      state.alerts().decide([&](AlertPolicy& policy, Timestamp now) { policy.update(update, now); });
      if (!verdict.regression || verdict.regressed_before) continue;
      const Finding& finding = *verdict.regression;
      tallies[run.job].add_finding({finding.kind, finding.cause, finding.severity}, {1, finding.observed_at});
      tallies[run.job].live |= is_news;
      news += slow_run_text(context.rule, finding, run);
    }
  });
  if (!tallies.empty()) state.metrics().add(tallies, {}, wall_clock());
  print_news(news);
}

}  // namespace

std::string slow_run_text(const NotificationRule& rule, Finding finding, const Run& run) {
  if (std::string note = alert_note(rule, finding); !note.empty()) finding.notes.push_back(std::move(note));
  return finding_text(finding, run, {}, Terminal::of(STDOUT_FILENO)) + "\n";
}

bool judge_by_history(DaemonState& state, const WatchStatus& watch) try {
  const bool is_caught_up = watch.ready && watch.waiting_logs == 0;
  const Timestamp whole_since = is_caught_up ? INT64_MAX : wall_clock() - kWaitForOlderRunsMs;
  const auto until = std::chrono::steady_clock::now() + kJudgeFor;
  for (bool more = false;; judge_batch(state, whole_since)) {
    state.read([&](Database& database) { more = has_unjudged(database, whole_since); });
    if (!more || std::chrono::steady_clock::now() >= until) return more;
  }
} catch (const StateError&) {
  return false;  // it is logged and counted, and the runs stay in the queue
}

}  // namespace sparkwatch
