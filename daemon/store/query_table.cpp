#include "store/query_table.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <memory>
#include <new>
#include <tuple>

#include "model/units.hpp"
#include "store/database.hpp"
#include "store/retention.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kQueryRowBytes = 200;  // with its indexes
constexpr size_t kStageRowBytes = 60;

constexpr const char* kQueryColumns =
    "key, execution_id, job_id, batch, description, status, start_ms, duration_ms, shuffle_bytes, spill_bytes";

auto query_fields(auto& row) {
  return std::tie(row.key, row.id, row.job_id, row.batch, row.description, row.status, row.start_ms, row.duration_ms,
                  row.shuffle_bytes, row.spill_bytes);
}

auto stage_fields(auto& row) {
  return std::tie(row.id, row.attempt, row.name, row.status, row.start_ms, row.duration_ms, row.task_count);
}

void put_query(Database& database, uint64_t run_key, const QueryChange& change, int64_t age_ms) {
  static const std::string kSave =
      upsert_statement("queries", fmt::format("{}, run, app_name, updated_at, dated_at, bytes, page", kQueryColumns));
  const QueryRow& row = change.row;
  const Timestamp now = retention_clock(database);
  std::string app_name;
  read_row(*database.query("SELECT app_name FROM runs JOIN jobs USING (job) WHERE run = ?", run_key), app_name);
  database.execute(kSave.c_str(), query_fields(row), run_key, app_name, now, now - age_ms,
                   kQueryRowBytes + row.description.size() + kStageRowBytes * change.stages.size() + change.page.size(),
                   Blob{change.page});
  database.execute("DELETE FROM stages WHERE run = ? AND query_key = ?", run_key, row.key);
  for (int position = 0; const StageRow& stage : change.stages) {
    database.execute("INSERT INTO stages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run_key, row.key, position++,
                     stage_fields(stage));
  }
}

}  // namespace

std::string compressed_page(std::string_view page) {
  if (page.empty()) return {};
  std::string bytes(ZSTD_compressBound(page.size()), '\0');
  // Setting up a context, and entropy coding, would each cost more than rendering the page did.
  constexpr int kFastLevel = -1;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const size_t size =
      ZSTD_compressCCtx(context.get(), bytes.data(), bytes.size(), page.data(), page.size(), kFastLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return bytes.substr(0, size);
}

std::string decompressed_page(std::string_view bytes) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > kGiB) return {};
  std::string page(size, '\0');
  return ZSTD_decompress(page.data(), page.size(), bytes.data(), bytes.size()) == size ? page : "";
}

void change_query(Database& database, uint64_t run_key, const QueryChange& change, int64_t age_ms) {
  const int64_t key = change.row.key;
  if (change.action == QueryChange::Action::put) return put_query(database, run_key, change, age_ms);
  if (database.number("SELECT 1 FROM findings WHERE run = ? AND query_key = ?", run_key, key) != 0) return;
  if (change.action == QueryChange::Action::drop_page) return drop_page(database, run_key, key);
  database.execute("DELETE FROM queries WHERE run = ? AND key = ?", run_key, key);
}

void renew_query(Database& database, uint64_t run_key, int64_t key) {
  database.execute("UPDATE queries SET dated_at = ? WHERE run = ? AND key = ?", retention_clock(database) + kDayMs,
                   run_key, key);
}

bool has_page(Database& database, uint64_t run_key, int64_t key) {
  return database.number("SELECT length(page) FROM queries WHERE run = ? AND key = ?", run_key, key) > 0;
}

void drop_page(Database& database, uint64_t run_key, int64_t key) {
  database.execute("UPDATE queries SET bytes = bytes - length(page), page = x'' WHERE run = ? AND key = ?", run_key,
                   key);
}

std::optional<StoredQuery> load_query(Database& database, uint64_t run_key, int64_t key) {
  static const std::string kLoad =
      fmt::format("SELECT {}, length(page) FROM queries WHERE run = ? AND key = ?", kQueryColumns);
  StoredQuery query;
  if (!read_row(*database.query(kLoad.c_str(), run_key, key), query_fields(query.row), query.has_page)) return {};
  const auto findings = database.query(
      "SELECT severity, root * max(lost_ms, 0) FROM findings WHERE run = ? AND query_key = ?", run_key, key);
  size_t severity = 0;
  for (int64_t lost_ms = 0; read_row(*findings, severity, lost_ms);) {
    ++query.findings.by_severity.at(severity);
    query.lost_ms += lost_ms;
  }
  return query;
}

std::vector<int64_t> load_slowest_keys(Database& database, uint64_t run_key, size_t limit) {
  std::vector<int64_t> keys;
  const auto rows =
      database.query("SELECT key FROM queries WHERE run = ? ORDER BY duration_ms DESC LIMIT ?", run_key, limit);
  for (int64_t key = 0; read_row(*rows, key);) keys.push_back(key);
  return keys;
}

std::vector<StageRow> load_stages(Database& database, uint64_t run_key, int64_t key) {
  std::vector<StageRow> stages;
  const auto rows = database.query(
      "SELECT id, attempt, name, status, start_ms, duration_ms, task_count FROM stages WHERE run = ? AND query_key = ?",
      run_key, key);
  for (StageRow stage; read_row(*rows, stage_fields(stage));) stages.push_back(stage);
  return stages;
}

std::string load_page(Database& database, uint64_t run_key, int64_t key) {
  std::string bytes;
  read_row(*database.query("SELECT page FROM queries WHERE run = ? AND key = ?", run_key, key), bytes);
  return decompressed_page(bytes);
}

}  // namespace sparkwatch
