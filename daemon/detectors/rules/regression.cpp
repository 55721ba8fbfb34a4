#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compare/slowdown.hpp"
#include "detectors/advice/wording.hpp"
#include "detectors/history.hpp"
#include "model/statistics.hpp"

namespace sparkwatch::kinds::regression {
namespace {

using compare::PastRun;
using compare::Reason;
using compare::Slowdown;
using enum Threshold::Type;

constexpr Threshold kFactor{"factor", factor, 1.4,
                            "Minimum ratio to the job's usual duration, if something unusual explains the delay."};
constexpr Threshold kUnexplainedFactor{"unexplained_factor", factor, 1.7, "Minimum ratio otherwise."};
constexpr Threshold kLeastExtra{"least_extra", duration, 30 * kSecondMs, "Minimum time beyond the usual duration."};
constexpr Threshold kLeastRuns{"least_runs", count, 5, "Minimum number of earlier runs with similar queries."};
constexpr std::array kThresholds{&kFactor, &kUnexplainedFactor, &kLeastExtra, &kLeastRuns};

// A cause that is itself unusual is evidence of its own, so the length has less to prove.
constexpr double kDeviations = 1.5;
constexpr double kUnexplainedDeviations = 4;
constexpr size_t kMostChangesNamed = 3;
constexpr size_t kMostValueBytes = 60;

struct Wording {
  std::string_view part;
  std::string_view advice;
};

constexpr std::array<Wording, compare::kReasonNames.size()> kWordings{{
    {"a plan change",
     "see whether the code changed, or a table grew past a limit such as the broadcast threshold; a hint can keep the "
     "earlier plan"},
    {"more input", "see whether the source delivered data twice, or a filter selects more than it should"},
    {"fewer cores", "see whether fewer executors were asked for, the queue was full, or executors were lost"},
    {"a changed setting", "set it back, unless the change was meant to cost this"},
    {"more skew", "look for a key that has become far more frequent, such as a null or a default value"},
    {"waiting", "see whether executors came late, or the driver was listing files, planning or calling another system"},
    {"other causes", "the same work ran slower, so look at the hosts, the storage and the systems that it calls"},
}};

std::string plan_text(const compare::PlanChange& change) {
  if (!change.before) return fmt::format("new {}: {}", change.subject, change.after.value_or(""));
  if (!change.after) return fmt::format("no more {}: {}", change.subject, *change.before);
  return fmt::format("{} went from {} to {}", change.subject, *change.before, *change.after);
}

std::string setting_text(const compare::SettingChange& change) {
  const auto value = [](const std::optional<std::string>& text) {
    return text ? plain_text(*text, kMostValueBytes) : "unset";
  };
  return fmt::format("`{}` went from {} to {}", label_value(change.key), value(change.before), value(change.after));
}

template <typename Change>
std::string changes_text(const std::vector<Change>& changes, std::string (*text_of)(const Change&)) {
  std::vector<std::string> texts;
  for (const Change& change : changes) {
    if (texts.size() < kMostChangesNamed) texts.push_back(text_of(change));
  }
  if (changes.size() > texts.size())
    texts.push_back("and " + counted(std::ssize(changes) - std::ssize(texts), "other"));
  return fmt::to_string(fmt::join(texts, "; "));
}

std::string from_to(std::string (*format)(int64_t), int64_t before, int64_t after) {
  return fmt::format("from {} to {}", format(before), format(after));
}

// What changed, for each reason that the summary or the notes name.
std::string fact_of(Reason reason, Slowdown slowdown, const PastRun& usual, const PastRun& run) {
  switch (reason) {
    case Reason::plan: {
      // A changed join brings its shuffles and sorts with it.
      std::stable_partition(slowdown.plan_changes.begin(), slowdown.plan_changes.end(),
                            [](const compare::PlanChange& change) { return change.topic == PlanTopic::join; });
      return slowdown.plan_changes.empty() ? "a query is new" : changes_text(slowdown.plan_changes, plan_text);
    }
    case Reason::input:
      return ratio(run.input_bytes, usual.input_bytes) > ratio(run.input_rows, usual.input_rows)
                 ? "input went " + from_to(format_bytes, usual.input_bytes, run.input_bytes)
                 : "rows read went " + from_to(format_count, usual.input_rows, run.input_rows);
    case Reason::resources:
      return "cores went " + from_to(format_count, std::llround(usual.cores), std::llround(run.cores));
    case Reason::settings:
      return changes_text(slowdown.setting_changes, setting_text);
    case Reason::skew:
      return "the wait for tasks with too much data went " + from_to(format_duration, usual.skew_ms, run.skew_ms);
    case Reason::waiting:
      return "the time with no task running went " + from_to(format_duration, usual.waiting_ms, run.waiting_ms);
    case Reason::unknown:
      break;
  }
  return "";
}

void describe_query(const compare::QueryPair& query, int64_t extra_ms, Finding& finding) {
  constexpr int64_t kLeastPart = 10;
  if (query.after == nullptr) return;
  const int64_t after_ms = query.after->completed.total(Measure::time).value_or(0);
  const int64_t before_ms = query.is_paired() ? query.before->completed.total(Measure::time).value_or(0) : 0;
  if ((after_ms - before_ms) * kLeastPart < extra_ms) return;
  finding.execution_id = query.after->execution_id;
  finding.summary += fmt::format(", and {} {}", query_phrase(*query.after),
                                 query.is_paired() ? "grew " + from_to(format_duration, before_ms, after_ms)
                                                   : "is new and took " + format_duration(after_ms));
  finding.evidence.insert(finding.evidence.end(),
                          {{"query_shape", query.after->shape}, {"query_ms", after_ms}, {"usual_query_ms", before_ms}});
}

void describe_parts(const Slowdown& slowdown, const PastRun& usual, const PastRun& run, int64_t extra_ms,
                    Finding& finding) {
  constexpr int64_t kLeastPart = 10;
  std::vector<Reason> reasons;
  for (size_t at = 0; at < slowdown.ms.size(); ++at) {
    finding.evidence.push_back({fmt::format("{}_ms", compare::kReasonNames.at(at)), slowdown.ms.at(at)});
    if (slowdown.ms.at(at) * kLeastPart >= extra_ms) reasons.push_back(static_cast<Reason>(at));
  }
  std::ranges::stable_sort(reasons, std::greater(), [&](Reason reason) { return slowdown.of(reason); });
  for (const Reason reason : reasons) {
    const std::string fact = fact_of(reason, slowdown, usual, run);
    finding.notes.push_back(fmt::format("{} from {}{}{}", format_duration(slowdown.of(reason)),
                                        kWordings.at(static_cast<size_t>(reason)).part, fact.empty() ? "" : ": ",
                                        fact));
  }
  if (!slowdown.setting_changes.empty() && std::ranges::count(reasons, Reason::settings) == 0) {
    finding.notes.push_back("also, " + changes_text(slowdown.setting_changes, setting_text));
  }
}

}  // namespace

extern const Detector kDetector{
    .kind = "regression",
    .name = "Regression",
    .title = "A run took far longer than its job usually does",
    .checks =
        R"(A run takes at least `unexplained_factor` times its job's usual duration, and is four standard deviations
above it. If something unusual explains the delay, such as a new plan, `factor` times and 1.5 deviations are
enough. Either way, the run must be at least `least_extra` late, and the job must have `least_runs` similar
earlier runs.)",
    .details =
        R"(This needs the job's history, so `watch`, `backtest` and `jobs` report it, and `analyze` does not.

The extra time is divided among the causes `plan`, `input`, `resources` (fewer cores), `settings`, `skew` and
`waiting` (no task ran). The finding's cause is the largest, or `unknown` if none explains a third. The evidence has
each part, such as `plan_ms`, and the id of a usual run in `compared_with`.)",
    .hurts = R"(The data is late, and most causes will still be there in the next run.)",
    .fix =
        R"(Undo what changed. The finding names a usual run, and `sparkwatch compare` shows everything that differs
from it.)",
    .before = R"(A table outgrows the broadcast threshold, and the run takes twice as long.)",
    .after = R"(A BROADCAST hint restores the earlier plan.)",
    .thresholds = kThresholds,
    .notifies = true};

}  // namespace sparkwatch::kinds::regression

namespace sparkwatch {

std::optional<Finding> find_regression(const Run& run, const compare::PastRun& figures, const JobHistory& history,
                                       const Tuning& tuning) {
  namespace rule = kinds::regression;
  if (tuning.disabled.contains(&rule::kDetector)) return std::nullopt;
  const auto min_runs = static_cast<size_t>(tuning[rule::kLeastRuns]);
  const auto baseline =
      compare::Baseline::at(figures.started_at, compare::peers_of(figures, history.runs, min_runs), min_runs, &figures);
  if (!baseline) return std::nullopt;
  const int64_t usual_ms = baseline->usual_ms();
  const int64_t extra_ms = figures.length_ms - usual_ms;
  const double times = ratio(figures.length_ms, usual_ms);
  const bool is_long = times >= tuning[rule::kFactor] && figures.length_ms >= baseline->length_at(rule::kDeviations);
  const bool is_very_long = times >= std::max(tuning[rule::kFactor], tuning[rule::kUnexplainedFactor]) &&
                            figures.length_ms >= baseline->length_at(rule::kUnexplainedDeviations);
  if (!is_long || static_cast<double>(extra_ms) < tuning[rule::kLeastExtra] ||
      baseline->has_precedent(figures.length_ms, &figures)) {
    return std::nullopt;
  }

  const compare::PastRun& typical = baseline->typical_run();
  const JobHistory::Detail usual = history.detail(typical.key);
  const JobHistory::Detail own = history.detail(figures.key);
  const compare::Slowdown slowdown = explain_slowdown(*baseline, usual.profile, figures, own.profile);
  if (!slowdown.is_proven && !is_very_long) return std::nullopt;

  const rule::Wording& wording = rule::kWordings.at(static_cast<size_t>(slowdown.reason));
  Finding finding = slow_run_finding(run, rule::kDetector.kind, figures.ended_at);
  finding.cause = compare::kReasonNames.at(static_cast<size_t>(slowdown.reason));
  finding.lost_seconds = finding.joint_lost_seconds = static_cast<double>(extra_ms) / kSecondMs;
  finding.summary = fmt::format("The run{} took {}, {} its usual {}", run.is_shell() ? "'s queries" : "",
                                format_duration(figures.length_ms), format_ratio(times), format_duration(usual_ms));
  if (slowdown.reason != compare::Reason::unknown) finding.summary += fmt::format(", because of {}", wording.part);
  finding.evidence = {{"length_ms", figures.length_ms},
                      {"usual_ms", usual_ms},
                      {"usual_runs", static_cast<int64_t>(baseline->mode().size())},
                      {"compared_with", usual.run_id}};
  rule::describe_query(slowdown.query, extra_ms, finding);
  rule::describe_parts(slowdown, typical, figures, extra_ms, finding);
  finding.advice = {
      Advice(std::string(wording.advice)),
      Advice(fmt::format("for all that differs, give `sparkwatch compare` the log of {}, a usual run, and "
                         "this one",
                         label_value(usual.run_id)))};
  return finding;
}

}  // namespace sparkwatch
