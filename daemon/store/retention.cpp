#include "store/retention.hpp"

#include <optional>
#include <string>
#include <vector>

#include "store/database.hpp"

namespace sparkwatch {
namespace {

// A job that holds more than one part in this many gives up its own oldest queries before any other job loses one.
constexpr int kFairShares = 10;

struct Evictable {
  int64_t run_key = 0;
  int64_t key = 0;
  Timestamp dated_at = 0;
};

int remove_expired(Database& database, Timestamp cutoff) {
  const int findings = database.execute(
      "DELETE FROM findings WHERE sequence IN "
      "(SELECT sequence FROM findings WHERE NOT open AND updated_at < ? LIMIT 200)",
      cutoff);
  if (findings > 0) return findings;
  return database.execute(
      "DELETE FROM queries WHERE rowid IN (SELECT rowid FROM queries AS q WHERE updated_at < ? "
      "AND NOT EXISTS (SELECT 1 FROM findings WHERE run = q.run AND query_key = q.key) LIMIT 200)",
      cutoff);
}

int remove_empty_applications(Database& database, Timestamp cutoff) {
  return database.execute(
      "DELETE FROM applications WHERE run IN (SELECT run FROM applications "
      "WHERE queries = 0 AND updated_at < ? AND infos + warnings + criticals = 0 LIMIT 200)",
      cutoff);
}

std::optional<std::string> job_over_its_share(Database& database) {
  const auto row = database.query("SELECT app_name, max(bytes) * ? > sum(bytes) FROM jobs", kFairShares);
  row->executeStep();
  return row->getColumn(1).getInt() != 0 ? std::optional(row->getColumn(0).getString()) : std::nullopt;
}

// Not those with a finding that can still change.
std::vector<Evictable> oldest_queries(Database& database, const std::optional<std::string>& app_name) {
  const auto where = [](const std::string& condition) {
    return "SELECT run, key, dated_at FROM queries AS q WHERE " + condition +
           " AND NOT EXISTS (SELECT 1 FROM findings WHERE run = q.run AND query_key = q.key AND open) "
           "ORDER BY dated_at LIMIT 20";
  };
  static const std::string kOfJob = where("app_name = ?");
  static const std::string kOfAll = where("? IS NULL");
  std::vector<Evictable> oldest;
  const auto rows = database.query(app_name ? kOfJob.c_str() : kOfAll.c_str(), app_name);
  while (rows->executeStep()) {
    oldest.push_back({rows->getColumn(0).getInt64(), rows->getColumn(1).getInt64(), rows->getColumn(2).getInt64()});
  }
  return oldest;
}

// A query goes with its findings, so that no finding is left without a page.
int make_room(Database& database) {
  std::vector<Evictable> oldest = oldest_queries(database, std::nullopt);
  int removed = remove_empty_applications(database, oldest.empty() ? INT64_MAX : oldest.front().dated_at);
  if (removed > 0) return removed;
  if (const auto job = job_over_its_share(database)) {
    if (auto its_own = oldest_queries(database, job); !its_own.empty()) oldest = std::move(its_own);
  }
  for (const Evictable& query : oldest) {
    database.execute("DELETE FROM findings WHERE run = ? AND query_key = ?", query.run_key, query.key);
    removed += database.execute("DELETE FROM queries WHERE run = ? AND key = ?", query.run_key, query.key);
    database.execute("DELETE FROM applications WHERE run = ? AND queries + infos + warnings + criticals = 0",
                     query.run_key);
  }
  return removed;
}

}  // namespace

bool trim(Database& database, const Retention& retention, Timestamp now) {
  const Timestamp cutoff = now - retention.max_age_ms;
  int removed = remove_expired(database, cutoff);
  if (removed == 0) removed = remove_empty_applications(database, cutoff);
  if (removed == 0 && database.used_bytes() > retention.max_bytes) removed = make_room(database);
  if (removed > 0) database.release_free_pages();
  return removed > 0;
}

}  // namespace sparkwatch
