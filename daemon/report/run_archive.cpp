#include "report/run_archive.hpp"

#include <utility>

#include "model/hash.hpp"
#include "store/finding_table.hpp"

namespace sparkwatch {

bool goes_further(const Run& run, const Run& copy) {
  const auto extent = [](const Run& each) { return std::pair(each.latest_event_at, each.status != Status::running); };
  return extent(run) > extent(copy);
}

void RunArchive::add(const Run& run, const std::string& log_path, std::span<const Finding> findings) {
  const uint64_t key = stable_hash(run.id.empty() ? log_path : run.identity());
  database_.transact([&] {
    if (const std::optional<StoredRun> copy = load_run(database_, key)) {
      if (!goes_further(run, copy->run)) return;
      unlist_run(database_, key);
    }
    save_run(database_, {key, run.summary.queries}, run);
    save_to_history(database_, key, run, {}, 0);
    for (const Finding& finding : findings) {
      const FindingVersion version{finding.severity, finding.caused_by.empty(), 0, finding.observed_at};
      save_finding(database_, {.run_key = key, .finding = finding, .progress = {version}});
    }
  });
}

void RunArchive::judge(const AnalysisOptions& options, const std::function<void(const RunVerdict&)>& hear) {
  database_.transact([&] {
    while (has_unjudged(database_, 0)) {
      for (const RunVerdict& verdict : judge_some_runs(database_, options, 0)) {
        if (hear) hear(verdict);
      }
    }
  });
}

void RunArchive::read(const std::function<void(Database&)>& work) {
  database_.transact([&] { work(database_); });
}

}  // namespace sparkwatch
