#include "store/attempts.hpp"

#include "store/database.hpp"

namespace sparkwatch {

std::vector<StoredRun> load_attempts(Database& database, const std::string& application_id) {
  constexpr int64_t kMostAttempts = 20;
  std::vector<StoredRun> attempts;
  const auto rows = database.query("SELECT run FROM runs WHERE id = ? ORDER BY started_at DESC LIMIT ?", application_id,
                                   kMostAttempts);
  for (uint64_t key = 0; read_row(*rows, key);) attempts.push_back(load_run(database, key).value());
  return attempts;
}

bool awaits_findings(Database& database, uint64_t run_key) {
  return database.number(
             "SELECT 1 FROM run_marks WHERE run = ?1 AND NOT closed AND log_gone_at IS NULL UNION ALL "
             "SELECT 1 FROM good_runs JOIN unjudged USING (job) WHERE run = ?1 AND started_at >= started_since",
             run_key) != 0;
}

// Spark ends a log's name with the attempt's number, and `:` follows the digits in ASCII.
bool has_unread_attempt(Database& database, const StoredRun& stored) {
  return stored.run.attempt &&
         database.number(
             "SELECT 1 FROM (SELECT directory, rtrim(name, '0123456789') AS stem FROM logs WHERE run = ?) AS own "
             "JOIN logs ON logs.directory = own.directory AND name > stem AND name < stem || ':' "
             "WHERE substr(stem, -length(?2)) = ?2 AND run = 0 AND finished IS NULL",
             stored.entry.key, stored.run.id + "_") != 0;
}

}  // namespace sparkwatch
