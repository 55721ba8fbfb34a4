#include "store/run_marks.hpp"

#include "model/hash.hpp"
#include "store/database.hpp"

namespace sparkwatch {

uint64_t key_of_run(Database& database, const std::string& identity) {
  const auto row = database.query("SELECT run FROM run_marks WHERE identity = ?", identity);
  return row->executeStep() ? static_cast<uint64_t>(row->getColumn(0).getInt64()) : stable_hash(identity);
}

RunMark load_mark(Database& database, uint64_t run_key) {
  const auto row =
      database.query("SELECT end_part, end_offset, closed, earlier_bytes FROM run_marks WHERE run = ?", run_key);
  if (!row->executeStep()) return {};
  return {{row->getColumn(0).getInt64(), row->getColumn(1).getInt64()},
          row->getColumn(2).getInt() != 0,
          row->getColumn(3).isNull() ? std::nullopt : std::optional<int64_t>(row->getColumn(3).getInt64())};
}

void save_mark(Database& database, uint64_t run_key, const RunMark& mark) {
  database.execute(
      "INSERT INTO run_marks (run, end_part, end_offset, closed, earlier_bytes) VALUES (?1, ?2, ?3, ?4, ?5) "
      "ON CONFLICT (run) DO UPDATE SET end_part = ?2, end_offset = ?3, closed = ?4, earlier_bytes = ?5, log_gone_at = "
      "NULL",
      run_key, mark.end.part, mark.end.offset, mark.closed, mark.earlier_bytes);
}

void forget_runs_without_logs(Database& database, Timestamp cutoff) {
  database.execute("DELETE FROM run_marks WHERE run IN (SELECT run FROM run_marks WHERE log_gone_at < ? LIMIT 1000)",
                   cutoff);
}

}  // namespace sparkwatch
