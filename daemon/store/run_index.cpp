#include "store/run_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "store/database.hpp"

namespace sparkwatch {
namespace {

// The index `runs_of_job` has all these columns.
std::string indexed_columns(std::string_view row) {
  return fmt::format(
      "{0}.started_at, {0}.allocated_core_ms, {0}.busy_core_ms, {0}.lost_core_ms, {0}.cost, {0}.run >> 32, "
      "{0}.cost IS NOT NULL, {0}.failed, {0}.regressed, {0}.currency",
      row);
}

auto indexed_fields(IndexedRun& run, std::string& currency) {
  return std::tie(run.started_at, run.allocated_core_ms, run.busy_core_ms, run.lost_core_ms, run.cost, run.key_bits,
                  run.priced, run.failed, run.regressed, currency);
}

// As in the database, where keys are signed.
auto order_of(const IndexedRun& run) { return std::pair(run.started_at, static_cast<int32_t>(run.key_bits)); }

}  // namespace

RunIndex::RunIndex(Database& database) {
  static const std::string kLoad =
      fmt::format("SELECT {} FROM runs WHERE job = ? ORDER BY started_at, run", indexed_columns("runs"));
  const auto jobs = database.query("SELECT job, labels FROM jobs");
  std::string labels;
  std::string currency;
  for (int64_t id = 0; read_row(*jobs, id, labels);) {
    IndexedJob job{.labels = labels};
    const auto runs = database.query(kLoad.c_str(), id);
    for (IndexedRun run; read_row(*runs, indexed_fields(run, currency));) {
      job.runs.push_back(run);
      if (run.priced) job.currency = currency;
    }
    job.runs.shrink_to_fit();
    if (!job.runs.empty()) jobs_.emplace(id, std::move(job));
  }
}

void RunIndex::track_changes(Database& database) {
  const auto note = [](std::string_view row) {
    return fmt::format(
        "INSERT INTO run_changes SELECT {0:d}, {1}.job, {2}, (SELECT labels FROM jobs WHERE job = {1}.job);",
        row == "old", row, indexed_columns(row));
  };
  database.run_script(fmt::format(
      "CREATE TEMP TABLE run_changes AS SELECT 0, job, {0}, '' FROM runs WHERE false;"
      "CREATE TEMP TRIGGER note_added_run AFTER INSERT ON runs BEGIN {1} END;"
      "CREATE TEMP TRIGGER note_removed_run AFTER DELETE ON runs BEGIN {2} END;"
      "CREATE TEMP TRIGGER note_changed_run AFTER UPDATE OF job, started_at, failed, regressed, allocated_core_ms, "
      "busy_core_ms, lost_core_ms, cost ON runs WHEN (old.job, {3}) IS NOT (new.job, {4}) BEGIN {2} {1} END",
      indexed_columns("runs"), note("new"), note("old"), indexed_columns("old"), indexed_columns("new")));
}

std::vector<RunIndex::Change> RunIndex::take_changes(Database& database) {
  std::vector<Change> changes;
  const auto rows = database.query("SELECT * FROM run_changes");
  for (Change each; read_row(*rows, each.removes, each.job, indexed_fields(each.run, each.currency), each.labels);) {
    changes.push_back(each);
  }
  if (!changes.empty()) database.execute("DELETE FROM run_changes");
  return changes;
}

void RunIndex::apply(const std::vector<Change>& changes) {
  if (changes.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const Change& change : changes) {
    IndexedJob& job = jobs_[change.job];
    const auto place = std::ranges::lower_bound(job.runs, order_of(change.run), {}, order_of);
    if (!change.removes) {
      job.runs.insert(place, change.run);
      job.labels = change.labels;
      if (change.run.priced) job.currency = change.currency;
    } else if (place != job.runs.end() && order_of(*place) == order_of(change.run)) {
      job.runs.erase(place);
    }
    if (job.runs.empty()) jobs_.erase(change.job);
  }
}

void RunIndex::read(const std::function<void(const Jobs&)>& work) const {
  const std::scoped_lock lock(mutex_);
  work(jobs_);
}

}  // namespace sparkwatch
