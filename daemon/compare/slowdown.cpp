#include "compare/slowdown.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <string_view>

#include "model/statistics.hpp"
#include "plan/spark_settings.hpp"

namespace sparkwatch::compare {
namespace {

using Parts = std::array<double, kReasonNames.size()>;

double& part(Parts& parts, Reason reason) { return parts.at(static_cast<size_t>(reason)); }

int64_t total_of(const QueryProfile* query, Measure measure) {
  return query == nullptr ? 0 : query->completed.total(measure).value_or(0);
}

// While its tasks ran.
int64_t working_ms(const QueryProfile* query) {
  return query == nullptr ? 0 : std::max<int64_t>(total_of(query, Measure::time) - query->time_use.waiting_ms, 0);
}

// Empty if there is too little to tell by.
std::optional<double> growth_of(Measure measure, int64_t before, int64_t after) {
  if (std::max(before, after) < info_of(measure).least_change) return std::nullopt;
  return ratio(after, before);
}

bool sets_core_count(std::string_view key) {
  return key == "spark.cores.max" || key == "spark.executor.cores" || key == spark::kExecutorInstances.key ||
         key.starts_with("spark.dynamicAllocation.");
}

bool sets_partitioning(std::string_view key) {
  return key.starts_with("spark.sql.adaptive.") || key.starts_with("spark.sql.files.") ||
         key == spark::kShufflePartitions.key || key == "spark.default.parallelism";
}

// What differs from all the job's usual runs, and not just from the typical one.
struct Changes {
  bool plans = false;
  bool tuning = false;        // a setting, apart from those that only say how many cores there are
  bool partitioning = false;  // one that decides how data is spread over tasks
  double input = 1;           // of the whole run, for a query that reads only a cache
};

// Causes multiply, so each takes a share of the extra time by the logarithm of its factor.
void split_query(const QueryPair& pair, const std::vector<PlanChange>& plan_changes, const Changes& changes,
                 Parts& parts) {
  const auto growth = [&](Measure measure) {
    return growth_of(measure, total_of(pair.before, measure), total_of(pair.after, measure));
  };
  const auto even_ms = [](const QueryProfile* query) {
    return std::max<int64_t>(working_ms(query) - query->time_use.skew_ms, 1);
  };
  const auto cores = [](const QueryProfile* query) { return ratio(query->time_use.core_ms, working_ms(query)); };
  const double slower = ratio(even_ms(pair.after), even_ms(pair.before));
  const double more_work = ratio(total_of(pair.after, Measure::task_time), total_of(pair.before, Measure::task_time));
  const double repeats = ratio(pair.after->completed.runs(), pair.before->completed.runs());
  const std::optional<double> read = std::max(growth(Measure::input_bytes), growth(Measure::input_rows));
  const double input = std::max(std::min(read.value_or(std::max(changes.input, repeats)), more_work), 1.0);
  // Fewer cores cost only as far as fewer tasks ran at once.
  const double fewer_cores = std::max(
      std::min(cores(pair.before) / std::max(cores(pair.after), 1.0), slower / std::max(more_work, 0.01)), 1.0);
  const double rest = std::max(slower / input / fewer_cores, 1.0);

  const bool new_plan = !plan_changes.empty();
  const bool reads_differently =
      std::ranges::any_of(plan_changes, [](const PlanChange& change) { return change.topic <= PlanTopic::filter; });
  const Reason for_input = reads_differently ? Reason::plan : Reason::input;
  const Reason for_rest = new_plan ? Reason::plan : changes.tuning ? Reason::settings : Reason::unknown;
  const Reason for_skew = new_plan ? Reason::plan : changes.partitioning ? Reason::settings : Reason::skew;

  if (const double all = std::log(input * fewer_cores * rest); slower > 1 && all > 0) {
    const double each_ms = static_cast<double>(even_ms(pair.after) - even_ms(pair.before)) / all;
    part(parts, for_input) += each_ms * std::log(input);
    part(parts, Reason::resources) += each_ms * std::log(fewer_cores);
    part(parts, for_rest) += each_ms * std::log(rest);
  }
  const auto skew_before = static_cast<double>(pair.before->time_use.skew_ms);
  const double more_skew = std::max(static_cast<double>(pair.after->time_use.skew_ms) - skew_before, 0.0);
  const double with_input = std::min(more_skew, skew_before * (input - 1));
  part(parts, for_input) += with_input;
  part(parts, for_skew) += more_skew - with_input;
}

// Where some queries got faster the parts come to more than the extra time, and where figures are missing to less.
void scale_to(int64_t extra_ms, Parts parts, Slowdown& slowdown) {
  for (double& each : parts) each = std::max(each, 0.0);
  const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
  const double scale = std::min(static_cast<double>(extra_ms) / std::max(sum, 1.0), 1.0);
  part(parts, Reason::unknown) = 0;
  std::ranges::transform(parts, slowdown.ms.begin(), [&](double ms) { return static_cast<int64_t>(ms * scale); });
  const auto largest = std::ranges::max_element(slowdown.ms);
  if (*largest * 3 >= extra_ms) slowdown.reason = static_cast<Reason>(largest - slowdown.ms.begin());
  slowdown.ms.back() = extra_ms - std::accumulate(slowdown.ms.begin(), slowdown.ms.end(), int64_t{0});
}

// Adaptive plans and computed settings can differ in every run.
bool is_steady(const Baseline& baseline, uint64_t PastRun::*hash) {
  std::set<uint64_t> seen;
  for (const PastRun& run : baseline.mode()) seen.insert(run.*hash);
  return (seen.size() - 1) * 2 < baseline.mode().size();
}

bool proves(Reason reason, const Baseline& baseline, const PastRun& run) {
  constexpr double kLeastDeviations = 3.5;
  const auto is_high = [&](Figure figure) { return baseline.deviations(figure, run) >= kLeastDeviations; };
  switch (reason) {
    case Reason::plan:
      return is_steady(baseline, &PastRun::plans);
    case Reason::settings:
      return is_steady(baseline, &PastRun::settings);
    case Reason::input:
      return is_high(Figure::input_bytes) || is_high(Figure::input_rows);
    case Reason::resources:
      return baseline.deviations(Figure::cores, run) <= -kLeastDeviations;
    case Reason::skew:
      return is_high(Figure::skew);
    case Reason::waiting:
      return is_high(Figure::waiting);
    case Reason::unknown:
      break;
  }
  return false;
}

}  // namespace

Slowdown explain_slowdown(const Baseline& baseline, const Profile& usual, const PastRun& run, const Profile& profile) {
  const PastRun& typical = baseline.typical_run();
  Slowdown slowdown;
  Changes changes{.plans = baseline.is_unseen(run, &PastRun::plans),
                  .input = std::max(growth_of(Measure::input_bytes, typical.input_bytes, run.input_bytes),
                                    growth_of(Measure::input_rows, typical.input_rows, run.input_rows))
                               .value_or(1)};
  if (baseline.is_unseen(run, &PastRun::settings)) {
    slowdown.setting_changes = setting_diff(usual.settings, profile.settings);
  }
  for (const SettingChange& change : slowdown.setting_changes) {
    changes.tuning |= !sets_core_count(change.key);
    changes.partitioning |= sets_partitioning(change.key);
  }

  Parts parts{};
  int64_t all_working_ms = 0;
  int64_t most_growth_ms = 0;
  double most_by_plan_ms = 0;
  for (const QueryPair& pair : pair_queries(usual, profile)) {
    all_working_ms = saturating_add(all_working_ms, working_ms(pair.after));
    const double by_plan_before = part(parts, Reason::plan);
    std::vector<PlanChange> plan_changes;
    if (pair.is_paired()) {
      // Only a run's costliest queries have their plans kept.
      const bool has_plans = !pair.before->executed.empty() && !pair.after->executed.empty();
      if (changes.plans && has_plans) plan_changes = plan_diff(pair.before->executed, pair.after->executed);
      split_query(pair, plan_changes, changes, parts);
    } else {
      part(parts, changes.plans ? Reason::plan : Reason::unknown) +=
          static_cast<double>(working_ms(pair.after) - working_ms(pair.before));
    }
    if (const double by_plan_ms = part(parts, Reason::plan) - by_plan_before; by_plan_ms > most_by_plan_ms) {
      most_by_plan_ms = by_plan_ms;
      slowdown.plan_changes = std::move(plan_changes);
    }
    if (const int64_t growth_ms = total_of(pair.after, Measure::time) - total_of(pair.before, Measure::time);
        growth_ms > most_growth_ms) {
      most_growth_ms = growth_ms;
      slowdown.query = pair;
    }
  }
  // Queries that overlap share the time.
  for (double& each : parts) each *= std::min(ratio(run.length_ms - run.waiting_ms, all_working_ms), 1.0);
  part(parts, Reason::waiting) = static_cast<double>(run.waiting_ms - typical.waiting_ms);
  scale_to(std::max<int64_t>(run.length_ms - baseline.usual_ms(), 1), parts, slowdown);
  slowdown.is_proven = proves(slowdown.reason, baseline, run);
  return slowdown;
}

}  // namespace sparkwatch::compare
