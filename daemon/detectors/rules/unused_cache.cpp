#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "detectors/reuse/cache_ledger.hpp"

namespace sparkwatch::kinds::unused_cache {
namespace {

constexpr Threshold kTaskTime{"task_time", Threshold::Type::duration, 10 * kSecondMs,
                              "Minimum total time of the tasks that filled the cache."};
constexpr std::array kThresholds{&kTaskTime};

// Without the cache, Spark would neither compute the columns that its one reader leaves out, nor encode the rest.
std::vector<AvoidableWork> work_on(const Cache& cache) {
  constexpr double kEncodingMsPerValue = 0.0001;
  constexpr double kMostEncodingShare = 0.3;
  std::vector<AvoidableWork> saved = cache.work_on_unread_columns();
  const double values =
      static_cast<double>(cache.rows) * static_cast<double>(std::max<size_t>(cache.columns.size(), 1));
  for (size_t at = 0; at < saved.size(); ++at) {
    AvoidableWork& work = saved[at];
    if (cache.stages[at].is_last)
      work.ms += std::min(kEncodingMsPerValue * values, kMostEncodingShare * (work.stage_ms - work.ms));
  }
  return saved;
}

void report(RunInspection& inspection, const std::string& anchor, const std::vector<const Cache*>& caches) {
  Candidate& finding = inspection.report("", anchor);
  const Cache& largest = **std::ranges::max_element(caches, {}, &Cache::rows);
  std::vector<AvoidableWork> saved;
  for (const Cache* cache : caches) {
    // Nothing in the log says what it costs to store an RDD's objects.
    if (cache->plan_id) std::ranges::copy(work_on(*cache), std::back_inserter(saved));
  }
  avoid_work(finding, saved);
  finding.occurrences = std::ssize(caches);
  finding.subjects = {.tables = largest.tables, .columns = largest.column_names(false)};
  const std::string what = largest.plan_id ? counted(largest.rows, "row") : "A result";
  finding.summary = fmt::format("{}{} went into a cache in {}, and nothing read it again", what,
                                largest.tables.empty() ? "" : " from " + named(largest.tables, ""), largest.place);
  if (caches.size() > 1) finding.notes.push_back(fmt::format("the same happened to {} caches in all", caches.size()));
  if (!finding.subjects.columns.empty()) {
    finding.notes.push_back(fmt::format("that query does not use {}, which Spark would have skipped without the cache",
                                        named(finding.subjects.columns, "")));
  }
  finding.add("rows", largest.rows);
  finding.add("unread_columns", largest.unread_columns());
  finding.advice.emplace_back(fmt::format("remove the `cache()` or `persist()` that {} fills",
                                          largest.plan_id ? largest.place : named(largest.call_site, largest.place)));
}

class Check : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override { caches_.add_query(inspection); }

  void conclude(RunInspection& inspection) override {
    const auto is_unused = [&](const Cache& cache) {
      double ms = 0;
      for (const Cache::FillingStage& stage : cache.stages) ms += stage.work.ms;
      return cache.reads == 1 && ms >= inspection.limit(kTaskTime);
    };
    for (const auto& [anchor, caches] : caches_.settled(inspection, is_unused)) report(inspection, anchor, caches);
  }

 private:
  CacheLedger caches_;
};

}  // namespace

extern const Detector kDetector{
    .kind = "unused_cache",
    .name = "Unused cache",
    .title = "Data was cached and never read again",
    .checks =
        R"(A cache took at least `task_time` of task time to fill, and was read only once, by the query that filled
it. This is checked when a batch run ends with a complete log and no failed query.)",
    .details =
        R"(It is never reported for a shell, a notebook, a server or a stream, where a later query could still read
the cache.)",
    .hurts = R"(A cache takes time and memory to fill, and Spark cannot prune columns or push filters through it.)",
    .fix = R"(Remove the call to `cache()` or `persist()`.)",
    .before = R"(`df.cache().write.parquet(path)`)",
    .after = R"(`df.write.parquet(path)`)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>};

}  // namespace sparkwatch::kinds::unused_cache
