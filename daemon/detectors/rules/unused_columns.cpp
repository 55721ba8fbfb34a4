#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "detectors/reuse/cache_ledger.hpp"

namespace sparkwatch::kinds::unused_columns {
namespace {

void report(RunInspection& inspection, const std::string& anchor, const std::vector<const Cache*>& caches) {
  Candidate& finding = inspection.report("", anchor);
  const Cache& largest = **std::ranges::max_element(caches, {}, &Cache::rows);
  std::vector<AvoidableWork> saved;
  for (const Cache* cache : caches) std::ranges::copy(cache->work_on_unread_columns(), std::back_inserter(saved));
  avoid_work(finding, saved);
  finding.occurrences = std::ssize(caches);
  finding.subjects = {.tables = largest.tables, .columns = largest.column_names(false)};
  const std::vector<std::string>& unread = finding.subjects.columns;
  finding.summary = fmt::format("Nothing read {} of the {} that {} cached{}", largest.unread_columns(),
                                counted(std::ssize(largest.columns), "column"), largest.place,
                                largest.tables.empty() ? "" : " from " + named(largest.tables, ""));
  if (!unread.empty()) finding.notes.push_back("never read: " + named(unread, ""));
  if (caches.size() > 1) finding.notes.push_back(fmt::format("the same happened to {} caches in all", caches.size()));
  finding.add("rows", largest.rows);
  finding.add("cached_columns", largest.columns.size());
  finding.add("unread_columns", largest.unread_columns());
  // All by name, since the advice is to be copied.
  finding.advice.emplace_back(fmt::format(
      "just before `cache()`, drop {} from the DataFrame that later queries use",
      unread.empty() ? "the columns that they do not read" : fmt::format("`{}`", fmt::join(unread, "`, `"))));
}

class Check : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override { caches_.add_query(inspection); }

  void conclude(RunInspection& inspection) override {
    const auto is_too_wide = [](const Cache& cache) { return cache.reads > 1 && cache.unread_columns() > 0; };
    for (const auto& [anchor, caches] : caches_.settled(inspection, is_too_wide)) report(inspection, anchor, caches);
  }

 private:
  CacheLedger caches_;
};

}  // namespace

extern const Detector kDetector{
    .kind = "unused_columns",
    .name = "Unused columns",
    .title = "Columns were cached and never read",
    .checks =
        R"(A cached DataFrame is read more than once, but some of its columns never are. This is checked when a
batch run ends with a complete log and no failed query.)",
    .details =
        R"(Spark shortens column lists longer than `spark.sql.debug.maxToStringFields` (25), so wider caches are
skipped. The cost is a rough estimate, because Spark does not time columns.)",
    .hurts = R"(Spark cannot prune columns through a cache, so every column is read, computed, shuffled and stored.)",
    .fix = R"(Drop those columns just before the call to `cache()`.)",
    .before = R"(`df.cache()`)",
    .after = R"(`df.drop("notes").cache()`)",
    .new_run_check = new_check<Check>};

}  // namespace sparkwatch::kinds::unused_columns
