#include "compare/past_run.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>
#include <vector>

#include "model/hash.hpp"
#include "model/statistics.hpp"
#include "plan/spark_settings.hpp"

namespace sparkwatch::compare {
namespace {

constexpr size_t kFeaturePlaces = 48;
constexpr size_t kTablePlaces = 24;

std::string sketch_of(const std::set<uint64_t>& items, size_t places) {
  constexpr uint64_t kLetters = 64;
  std::string sketch;
  for (size_t place = 0; place < places; ++place) {
    uint64_t least = UINT64_MAX;
    const std::string salt = std::to_string(place);
    for (const uint64_t item : items) least = std::min(least, stable_hash(salt, item));
    sketch += static_cast<char>('0' + least % kLetters);
  }
  return sketch;
}

double agreement(std::string_view left, std::string_view right) {
  int64_t same = 0;
  for (size_t place = 0; place < std::min(left.size(), right.size()); ++place) {
    same += left[place] == right[place] ? 1 : 0;
  }
  return ratio(same, std::ssize(left));
}

uint64_t hash_of_outline(const PlanOutline& outline, uint64_t hash) {
  for (const auto& [fact, count] : outline) {
    hash = stable_hash(fact.form, stable_hash(fact.table, hash + static_cast<uint64_t>(count)));
    for (const std::string& column : fact.columns) hash = stable_hash(column, hash);
  }
  return hash;
}

// Some platforms never write a log's end.
bool did_its_work(const Run& run) {
  return run.status != Status::failed && run.summary.last_query_completed && !run.summary.by_shape.empty();
}

}  // namespace

bool has_own_length(const Run& run) { return !run.id.empty() && !run.serves_users && !run.summary.has_stream; }

std::optional<PastRun> past_run_of(const Run& run, uint64_t key) {
  if (!has_own_length(run) || !did_its_work(run)) return std::nullopt;
  const RunSummary& summary = run.summary;
  PastRun past{.key = key,
               .started_at = run.started_at,
               .ended_at = run.latest_event_at,
               .length_ms = run.is_shell() ? summary.query_ms : run.duration_ms(),
               .input_bytes = summary.total(Measure::input_bytes),
               .input_rows = summary.total(Measure::input_rows)};
  if (past.length_ms <= 0) return std::nullopt;

  TimeUse use;
  Workload completed;
  std::set<uint64_t> features;
  std::set<uint64_t> tables;
  for (const auto& [shape, query] : summary.by_shape) {
    if (query.completed.runs() == 0) continue;
    use += query.time_use;
    completed += query.completed;
    features.insert(query.features.begin(), query.features.end());
    for (const std::string& table : query.tables) tables.insert(stable_hash(table));
    past.work = stable_hash(shape, past.work);
    past.plans = hash_of_outline(query.executed, stable_hash(shape, past.plans));
  }
  // Queries that overlap share the time.
  const int64_t time_ms = completed.total(Measure::time).value_or(0);
  const double share = std::min(ratio(summary.query_ms, time_ms), 1.0);
  const auto shared = [&](int64_t ms) -> int64_t { return std::llround(share * static_cast<double>(ms)); };
  past.waiting_ms = std::max<int64_t>(past.length_ms - summary.query_ms, 0) + shared(use.waiting_ms);
  past.skew_ms = shared(use.skew_ms);
  past.cores = ratio(use.core_ms, time_ms - use.waiting_ms);
  past.feature_sketch = sketch_of(features, kFeaturePlaces);
  past.table_sketch = sketch_of(tables, kTablePlaces);
  for (const auto& [name, values] : settings_of(run)) {
    for (const std::string& value : values) past.settings = stable_hash(value, stable_hash(name, past.settings));
  }
  return past;
}

SettingValues settings_of(const Run& run) {
  SettingValues settings = run.summary.query_settings;
  std::erase_if(settings, [](const auto& setting) { return !is_tuning_setting(setting.first); });
  return settings;
}

bool does_similar_work(const PastRun& left, const PastRun& right) {
  constexpr double kLeastFeatures = 0.5;
  constexpr double kLeastTables = 0.4;
  return left.work == right.work || (agreement(left.feature_sketch, right.feature_sketch) >= kLeastFeatures &&
                                     agreement(left.table_sketch, right.table_sketch) >= kLeastTables);
}

}  // namespace sparkwatch::compare
