#include "compare/finding_diff.hpp"

#include <algorithm>
#include <initializer_list>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch::compare {
namespace {

// A finding of the earlier run, and how many of its occurrences no later finding has accounted for.
struct Earlier {
  const RecurringFinding* found;
  QueryChange* query;
  int64_t spare;

  [[nodiscard]] bool is_matched() const { return spare < found->occurrences; }
};

struct Later {
  const RecurringFinding* found;
  QueryChange* query;
  const RecurringFinding* match = nullptr;
  const QueryProfile* query_of_match = nullptr;
};

bool is_same(const RecurringFinding& was, const RecurringFinding& now) {
  return was.worst.cause == now.worst.cause && was.worst.node == now.worst.node && was.names == now.names;
}

// A salt or a further key adds a name.
bool names_nest(const RecurringFinding& was, const RecurringFinding& now) {
  return std::ranges::includes(was.names, now.names) || std::ranges::includes(now.names, was.names);
}

// One table can have a finding on each of two keys.
bool names_overlap(const RecurringFinding& was, const RecurringFinding& now) {
  const std::vector<std::string>& before = was.worst.subjects.columns;
  const std::vector<std::string>& after = now.worst.subjects.columns;
  if (!before.empty() && !after.empty()) return std::ranges::find_first_of(before, after) != before.end();
  return std::ranges::any_of(was.names, [&](const std::string& name) { return now.names.contains(name); });
}

// Work moves to another query when one is split or cached, or changes too much to be paired.
bool has_moved(const Earlier& was, const Later& now) {
  const bool both_named = !was.found->names.empty() && !now.found->names.empty();
  const bool either_is_alone = !was.query->is_paired() || !now.query->is_paired();
  if (both_named ? !names_nest(*was.found, *now.found) : !either_is_alone || !is_same(*was.found, *now.found))
    return false;
  return was.query != now.query && share_a_table(*was.query->before, *now.query->after);
}

void take(Earlier& was, Later& now) {
  now.match = was.found;
  now.query_of_match = was.query->before;
  was.spare -= now.found->occurrences;
}

void match_within_query(std::span<Earlier> earlier, std::span<Later> later) {
  for (const auto fits : {is_same, names_nest, names_overlap}) {
    for (Later& now : later) {
      for (Earlier& was : earlier) {
        const bool is_free = now.match == nullptr && (!was.is_matched() || (fits == names_nest && was.spare > 0));
        if (is_free && was.found->worst.kind == now.found->worst.kind && fits(*was.found, *now.found)) take(was, now);
      }
    }
  }
}

// For a finding that only one side has. `growth` is the trend in the data that would explain it.
bool could_be_chance(DependsOn dependence, const QueryChange& query, Trend growth, const Comparison& comparison) {
  if (dependence == DependsOn::chance) return true;
  if (dependence == DependsOn::nothing || !query.is_paired() || !query.plan_changes.empty() || query.data_went(growth))
    return false;
  return dependence == DependsOn::timing || (query.setting_changes.empty() && comparison.setting_changes.empty());
}

// Whether the other side ran the query to its end, or else had no such query.
bool got_as_far(const QueryProfile* query, const Profile& side) {
  return query != nullptr ? query->completed.runs() > 0 : !side.stopped_early;
}

// Severity also rises when the rest of a query gets faster, or the cluster slower.
bool is_worse(const Finding& was, const RecurringFinding& later, const QueryPair& query) {
  const Finding& now = later.worst;
  if (now.severity <= was.severity || query.before->completed.runs() == 0) return false;
  if (query.after->failed_runs > 0 && query.before->failed_runs == 0) return true;
  // With no time lost, it can only have risen by its size, as a broadcast does.
  if (later.depends_on == DependsOn::nothing && now.lost_seconds.value_or(0) == 0) return true;
  const bool costs_more = !was.lost_seconds || !now.lost_seconds || *now.lost_seconds >= 2 * *was.lost_seconds;
  const bool has_more_data = query.data_went(Trend::up) || query.trend(info_of(Measure::spill_bytes)) == Trend::up;
  return costs_more && has_more_data && later.depends_on != DependsOn::chance;
}

FindingChange judge(const Later& now, const Comparison& comparison) {
  const Finding& finding = now.found->worst;
  const QueryChange& query = *now.query;
  if (now.match != nullptr) {
    const bool worse = is_worse(now.match->worst, *now.found, {now.query_of_match, query.after});
    return {worse ? Verdict::worse : Verdict::kept, &now.match->worst, &finding};
  }
  if (!got_as_far(query.before, comparison.before)) return {Verdict::unknown, nullptr, &finding};
  const bool by_chance = could_be_chance(now.found->depends_on, query, Trend::up, comparison);
  return {by_chance ? Verdict::chance : Verdict::added, nullptr, &finding};
}

FindingChange judge(const Earlier& was, const Comparison& comparison) {
  const Finding& finding = was.found->worst;
  const QueryChange& query = *was.query;
  if (!got_as_far(query.after, comparison.after)) return {Verdict::unknown, &finding};
  const bool by_chance = could_be_chance(was.found->depends_on, query, Trend::down, comparison);
  return {by_chance ? Verdict::chance : Verdict::gone, &finding};
}

void sort_for_report(std::vector<FindingChange>& changes) {
  std::ranges::stable_sort(changes, [](const FindingChange& left, const FindingChange& right) {
    return left.verdict != right.verdict ? left.verdict < right.verdict : more_costly(left.latest(), right.latest());
  });
}

// ---- Findings about whole runs ----

// Whether `side` idled longer for these reasons, by over half of what the finding cost. Slower machines do not count,
// and show in the tasks too.
bool idled_longer(const Profile& side, const Profile& other, std::initializer_list<Idle> reasons,
                  const Finding& finding) {
  const auto idle_ms = [&](const Profile& profile) {
    double sum = 0;
    for (const Idle reason : reasons)
      sum += static_cast<double>(profile.mean_total([&](const Run& run) { return run.account.idle(reason); }));
    return sum;
  };
  const double slowness = ratio(side.mean_total(Measure::task_time), other.mean_total(Measure::task_time));
  const double cost_ms = finding.lost_core_seconds.value_or(0) * kSecondMs;
  return cost_ms > 0 && idle_ms(side) - std::max(slowness, 1.0) * idle_ms(other) > cost_ms / 2;
}

// Whether more than luck can explain that `side` has the finding, or has it worse. Each such finding must cost a
// minimum of time, which one of two equal runs can just miss.
bool has_reason(const RecurringFinding& found, const Profile& side, const Comparison& comparison) {
  const bool is_later = &side == &comparison.after;
  const Profile& other = is_later ? comparison.before : comparison.after;
  if (found.depends_on == DependsOn::chance) return false;
  // No plan shows the driver's own code, or whether it runs its queries one by one.
  if (found.depends_on == DependsOn::timing)
    return idled_longer(side, other, {Idle::no_job, Idle::driver}, found.worst);
  if (idled_longer(side, other, {Idle::few_tasks}, found.worst)) return true;
  const bool settings_count = found.depends_on == DependsOn::resources;
  const auto has_changed = [&](const QueryChange& query) {
    return !query.is_paired() || !query.plan_changes.empty() || query.data_went(is_later ? Trend::up : Trend::down) ||
           (settings_count && !query.setting_changes.empty());
  };
  const auto queries = [](const Run& run) { return run.summary.queries; };
  return std::ranges::any_of(comparison.queries, has_changed) ||
         (settings_count ? !comparison.setting_changes.empty() : side.mean_total(queries) != other.mean_total(queries));
}

const RecurringFinding* counterpart(const RecurringFinding& found, const Profile& other) {
  for (const auto fits : {is_same, names_nest, names_overlap}) {
    for (const auto& [key, each] : other.findings) {
      if (each.worst.kind == found.worst.kind && each.worst.cause == found.worst.cause && fits(each, found))
        return &each;
    }
  }
  return nullptr;
}

void diff_run_findings(Comparison& comparison) {
  const Profile& before = comparison.before;
  const Profile& after = comparison.after;
  const auto alone = [&](const RecurringFinding& found, const Profile& side, const Profile& other, Verdict if_real) {
    if (other.stopped_early && found.depends_on != DependsOn::chance) return Verdict::unknown;
    return has_reason(found, side, comparison) ? if_real : Verdict::chance;
  };
  for (const auto& [key, now] : after.findings) {
    if (const RecurringFinding* was = counterpart(now, before)) {
      const bool worse = now.worst.severity > was->worst.severity &&
                         now.worst.lost_core_seconds.value_or(0) >= 2 * was->worst.lost_core_seconds.value_or(0) &&
                         has_reason(now, after, comparison);
      comparison.findings.push_back({worse ? Verdict::worse : Verdict::kept, &was->worst, &now.worst});
    } else {
      comparison.findings.push_back({alone(now, after, before, Verdict::added), nullptr, &now.worst});
    }
  }
  for (const auto& [key, was] : before.findings) {
    if (counterpart(was, after) == nullptr)
      comparison.findings.push_back({alone(was, before, after, Verdict::gone), &was.worst});
  }
  sort_for_report(comparison.findings);
}

}  // namespace

void diff_findings(Comparison& comparison) {
  std::vector<Earlier> earlier;
  std::vector<Later> later;
  for (QueryChange& query : comparison.queries) {
    const size_t first_earlier = earlier.size();
    const size_t first_later = later.size();
    if (query.before != nullptr) {
      for (const auto& [key, found] : query.before->findings) earlier.push_back({&found, &query, found.occurrences});
    }
    if (query.after != nullptr) {
      for (const auto& [key, found] : query.after->findings) later.push_back({&found, &query});
    }
    match_within_query(std::span(earlier).subspan(first_earlier), std::span(later).subspan(first_later));
  }
  for (Later& now : later) {
    for (auto was = earlier.begin(); now.match == nullptr && was != earlier.end(); ++was) {
      if (was->spare > 0 && was->found->worst.kind == now.found->worst.kind && has_moved(*was, now)) take(*was, now);
    }
    now.query->findings.push_back(judge(now, comparison));
  }
  for (const Earlier& was : earlier) {
    if (!was.is_matched()) was.query->findings.push_back(judge(was, comparison));
  }
  for (QueryChange& query : comparison.queries) sort_for_report(query.findings);
  diff_run_findings(comparison);
}

}  // namespace sparkwatch::compare
