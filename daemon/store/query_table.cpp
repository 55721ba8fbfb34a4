#include "store/query_table.hpp"

#include <zstd.h>

#include <memory>
#include <new>

#include "model/units.hpp"
#include "store/database.hpp"
#include "store/search.hpp"

namespace sparkwatch {
namespace {

void put_query(Database& database, const QueryOwner& owner, const KeptChange& change) {
  const QueryRow& row = change.row;
  database.execute(
      "INSERT INTO queries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (run, key) DO UPDATE SET "
      "duration_ms = ?4, updated_at = ?5, dated_at = ?6, bytes = ?7, members = ?8, stages = ?9, page = ?10",
      owner.run_key, row.key, owner.app_name, row.duration_ms, owner.now,
      change.latest_event_at < owner.history_before ? change.latest_event_at : owner.now,
      row.members.size() + row.stages.size() + change.page.size(), row.members, row.stages,
      Database::Blob{change.page});
}

bool shows_findings(Database& database, uint64_t run_key, int64_t key) {
  return database.query("SELECT 1 FROM findings WHERE run = ? AND query_key = ?", run_key, key)->executeStep();
}

}  // namespace

void save_application(Database& database, const PageContext& context, int64_t query_count, Timestamp now) {
  // A log whose first part has been cleaned away knows less of its application than the state does.
  database.execute(
      "INSERT INTO applications (run, app_name, started_at, updated_at, members, searchable) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
      "ON CONFLICT (run) DO UPDATE SET updated_at = ?4, members = iif(started_at = ?3, ?5, members)",
      context.key, context.app_name, context.run.started_at, now, application_members(context, query_count),
      searchable_text(context.run));
}

KeptChange packed(KeptChange change) {
  if (change.page.empty()) return change;
  std::string bytes(ZSTD_compressBound(change.page.size()), '\0');
  // Setting up a context, and entropy coding, would each cost more than rendering the page did.
  constexpr int kFastLevel = -1;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const size_t size =
      ZSTD_compressCCtx(context.get(), bytes.data(), bytes.size(), change.page.data(), change.page.size(), kFastLevel);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  change.page = bytes.substr(0, size);
  return change;
}

std::string unpacked_page(std::string_view bytes) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > kGiB) return {};
  std::string page(size, '\0');
  return ZSTD_decompress(page.data(), page.size(), bytes.data(), bytes.size()) == size ? page : "";
}

void save_queries(Database& database, const QueryOwner& owner, std::span<const KeptChange> changes) {
  for (const KeptChange& change : changes) {
    if (change.action == KeptChange::Action::put) {
      put_query(database, owner, change);
    } else if (!shows_findings(database, owner.run_key, change.row.key)) {
      database.execute(change.action == KeptChange::Action::drop
                           ? "DELETE FROM queries WHERE run = ? AND key = ?"
                           : "UPDATE queries SET bytes = bytes - length(page), page = x'' WHERE run = ? AND key = ?",
                       owner.run_key, change.row.key);
    }
  }
}

}  // namespace sparkwatch
