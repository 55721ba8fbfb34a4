#include "store/retention.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "store/database.hpp"
#include "store/finding_table.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kHistoryMs = 397 * kDayMs;  // 13 months, so that a run can be compared with the same a year ago
// A job that holds more than one part in this many gives up its own oldest queries before any other job loses one,
constexpr int kFairShares = 10;
// but not its newest few.
constexpr int kSparedQueries = 10;

struct OldQuery {
  uint64_t run_key = 0;
  int64_t key = 0;
  Timestamp written_at = INT64_MAX;
};

int expire_findings(Database& database, const Database::Rows& sequences) {
  int removed = 0;
  for (int64_t sequence = 0; read_row(*sequences, sequence); ++removed) expire_finding(database, sequence);
  return removed;
}

int unlist_empty_runs(Database& database, Timestamp cutoff) {
  const auto runs =
      database.query("SELECT run FROM runs WHERE listed AND queries = 0 AND updated_at < ? LIMIT 200", cutoff);
  int removed = 0;
  for (uint64_t key = 0; read_row(*runs, key); ++removed) unlist_run(database, key);
  return removed;
}

int forget_history(Database& database, Timestamp cutoff) {
  return database.execute(
      "DELETE FROM runs WHERE run IN (SELECT run FROM runs WHERE NOT listed AND updated_at < ? "
      "ORDER BY updated_at LIMIT 20)",
      cutoff);
}

int remove_expired(Database& database, Timestamp cutoff) {
  int removed =
      expire_findings(database, database.query("SELECT sequence FROM findings WHERE updated_at < ? LIMIT 200", cutoff));
  if (removed > 0) return removed;
  removed = database.execute(
      "DELETE FROM queries WHERE rowid IN (SELECT rowid FROM queries AS q WHERE updated_at < ? "
      "AND NOT EXISTS (SELECT 1 FROM findings WHERE run = q.run AND query_key = q.key) LIMIT 200)",
      cutoff);
  return removed > 0 ? removed : unlist_empty_runs(database, cutoff);
}

// Finding it reads a row for each job, so that is done once for a batch.
struct LargestJob {
  std::string app_name;
  int64_t share_bytes = 0;
};

LargestJob largest_job(Database& database) {
  LargestJob job;
  // Beside `max`, SQLite takes `app_name` from the row that has the maximum.
  read_row(*database.query("SELECT app_name, sum(bytes) / ?, max(bytes) FROM job_sizes", kFairShares), job.app_name,
           job.share_bytes);
  return job;
}

bool is_over_its_share(Database& database, const LargestJob& job) {
  return database.number("SELECT bytes FROM job_sizes WHERE app_name = ?", job.app_name) > job.share_bytes &&
         database.number("SELECT 1 FROM queries WHERE app_name = ? LIMIT 1 OFFSET ?", job.app_name, kSparedQueries) !=
             0;
}

std::optional<OldQuery> oldest_query(Database& database, const std::optional<std::string>& app_name) {
  const char* statement =
      app_name ? "SELECT run, key, min(dated_at, updated_at) FROM queries WHERE app_name = ? ORDER BY dated_at LIMIT 1"
               : "SELECT run, key, min(dated_at, updated_at) FROM queries WHERE ? IS NULL ORDER BY dated_at LIMIT 1";
  OldQuery query;
  const bool found = read_row(*database.query(statement, app_name), query.run_key, query.key, query.written_at);
  return found ? std::optional(query) : std::nullopt;
}

// A query goes with its findings, so that no finding is left without a page.
int remove_oldest_page(Database& database, const std::optional<std::string>& app_name) {
  const OldQuery oldest_of_all = oldest_query(database, std::nullopt).value_or(OldQuery{});
  if (const int runs = unlist_empty_runs(database, oldest_of_all.written_at); runs > 0) return runs;
  const std::optional<OldQuery> query = oldest_query(database, app_name);
  if (!query) return 0;
  expire_findings(database, database.query("SELECT sequence FROM findings WHERE run = ? AND query_key = ?",
                                           query->run_key, query->key));
  database.execute("DELETE FROM queries WHERE run = ? AND key = ?", query->run_key, query->key);
  database.execute("UPDATE runs SET listed = 0 WHERE run = ? AND queries + infos + warnings + criticals = 0",
                   query->run_key);
  return 1;
}

Trimmed make_room(Database& database, int64_t max_bytes) {
  constexpr int kBatch = 100;
  if (database.used_bytes() <= max_bytes) return {};
  Trimmed trimmed;
  LargestJob largest = largest_job(database);
  int removed = 0;
  while (removed < kBatch && database.used_bytes() > max_bytes) {
    const bool history_is_over = database.number("SELECT history_bytes FROM totals") > max_bytes / 2;
    int more = history_is_over ? forget_history(database, INT64_MAX) : 0;
    const bool was_over = is_over_its_share(database, largest);
    trimmed.early_history |= more > 0;
    if (more == 0) {
      more = remove_oldest_page(database, was_over ? std::optional(largest.app_name) : std::nullopt);
      trimmed.early_pages |= more > 0;
    }
    if (was_over && !is_over_its_share(database, largest)) largest = largest_job(database);
    if (more == 0) break;
    removed += more;
  }
  trimmed.any = removed > 0;
  return trimmed;
}

}  // namespace

Timestamp retention_clock(Database& database) { return database.number("SELECT clock FROM totals"); }

void advance_retention_clock(Database& database, const Retention& retention, Timestamp wall_time) {
  constexpr int kLeastStepsToExpire = 30;
  database.execute("UPDATE totals SET clock = clock + max(0, min(?1 - wall_time, ?2)), wall_time = ?1", wall_time,
                   std::max(retention.max_age_ms / kLeastStepsToExpire, kMinuteMs));
}

Trimmed trim(Database& database, const Retention& retention) {
  const Timestamp now = retention_clock(database);
  int removed = remove_expired(database, now - retention.max_age_ms);
  if (removed == 0) removed = forget_history(database, now - kHistoryMs);
  const Trimmed trimmed = removed > 0 ? Trimmed{.any = true} : make_room(database, retention.max_bytes);
  if (trimmed.any) database.release_free_pages();
  return trimmed;
}

}  // namespace sparkwatch
