#include "store/database.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <filesystem>
#include <fstream>

#include "store/masking.hpp"

namespace sparkwatch {
namespace {

constexpr int kBusyTimeoutMs = 1000;
constexpr auto kOwnerOnly = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;

// SQLite allocates for most steps, and would take a lock each time only to count the bytes. Many statements open a
// scratch table, and each would set up twenty pages for it.
[[maybe_unused]] const int kConfigured =
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) + sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0);

StateError explain(const std::string& path, const SQLite::Exception& error) {
  switch (error.getErrorCode()) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return state_damage(path, error.what());
    case SQLITE_FULL:
      return {fmt::format("cannot write the state in {}: the disk is full", path), false};
    case SQLITE_IOERR:
      return {fmt::format("cannot use the state in {}: {}; is the disk full or failing?", path, error.what()), false};
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return {fmt::format("cannot use the state in {}: {}; may this user write it and its folder?", path, error.what()),
              false};
    default:
      return {fmt::format("cannot use the state in {}: {}", path, error.what()), false};
  }
}

std::string script_from(size_t version, std::span<const char* const> migrations) {
  return fmt::format("{}; PRAGMA user_version = {}", fmt::join(migrations.subspan(version), ";"), migrations.size());
}

int64_t header_field(const std::string& path, const char* pragma) {
  return SQLite::Database(path, SQLite::OPEN_READWRITE, kBusyTimeoutMs).execAndGet(pragma).getInt64();
}

// Runs `script` on a copy, which then takes the file's place. So an interrupted start leaves the old file or the new,
// and a file without a schema is always damage. The copy has only the live rows, and nothing of what was deleted.
void rewrite(const std::string& path, const std::string& script) {
  const std::string draft = path + ".new";
  std::ofstream(draft).close();
  std::filesystem::permissions(draft, kOwnerOnly);
  try {
    if (std::filesystem::exists(path)) {
      SQLite::Database old(path, SQLite::OPEN_READWRITE, kBusyTimeoutMs);
      old.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      SQLite::Statement copy(old, "VACUUM INTO ?");
      copy.bind(1, draft);
      copy.exec();
    }
    SQLite::Database connection(draft, SQLite::OPEN_READWRITE);
    // A commit changes a few bytes in each of many indexes, and writes each such page whole.
    connection.exec("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF");
    connection.exec("PRAGMA temp_store = MEMORY");
    add_masking_functions(connection);
    connection.exec("BEGIN;" + script + "; COMMIT");
  } catch (const SQLite::Exception&) {
    std::filesystem::remove(draft);
    throw;
  }
  for (const char* leftover : {"-wal", "-shm"}) std::filesystem::remove(path + leftover);
  std::filesystem::rename(draft, path);
}

SQLite::Database connect(const std::string& path, std::span<const char* const> migrations) try {
  if (!std::filesystem::exists(path)) rewrite(path, script_from(0, migrations));
  // Checked first, because SQLite would delete the write-ahead log beside an empty file.
  if (std::filesystem::is_empty(path)) throw state_damage(path, "the file is empty");
  std::error_code not_ours;
  std::filesystem::permissions(path, kOwnerOnly, not_ours);  // SQLite gives its side files the same mode

  const auto version = static_cast<size_t>(header_field(path, "PRAGMA user_version"));
  if (version == 0) throw state_damage(path, "it has no schema version");
  if (version > migrations.size()) {
    throw StateError(fmt::format("the state in {} has schema version {}, and this sparkwatch knows only up to {}; "
                                 "run the newer release, or name another directory with --state-dir",
                                 path, version, migrations.size()),
                     false);
  }
  // What a migration masks lingers in free pages until a second copy. The application id says that this one is due.
  if (version < migrations.size()) rewrite(path, script_from(version, migrations) + "; PRAGMA application_id = 1");
  if (header_field(path, "PRAGMA application_id") != 0) rewrite(path, "PRAGMA application_id = 0");

  SQLite::Database connection(path, SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs);
  // A commit then costs no fsync and still survives the process. A power cut can undo the last few, each as a whole.
  connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  // Only this connection checkpoints, after its own commits. Before SQLite 3.51.3, a checkpoint on one connection
  // can lose what another commits at that moment.
  connection.exec("PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 41943040");
  connection.exec("PRAGMA temp_store = MEMORY");                           // a container may have nowhere else to write
  connection.exec("PRAGMA foreign_keys = ON; PRAGMA cache_size = -8000");  // in KiB
  return connection;
} catch (const SQLite::Exception& error) {
  throw explain(path, error);
} catch (const std::filesystem::filesystem_error& error) {
  throw StateError(fmt::format("cannot use the state in {}: {}", path, error.code().message()), false);
}

}  // namespace

StateError state_damage(const std::string& path, std::string_view detail) {
  return {
      fmt::format("the state in {} is damaged ({}); restore a backup, or move it away to start afresh", path, detail),
      true};
}

Database::Database(const std::string& path, std::span<const char* const> migrations)
    : path_(path), connection_(connect(path, migrations)) {}

Database::Database(Temporary /*tag*/)
    : path_("a temporary file (set TMPDIR to move it)"),
      connection_("", SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX),
      is_temporary_(true) {
  add_masking_functions(connection_);
  connection_.exec("PRAGMA cache_size = -16000");  // in KiB
  connection_.exec("PRAGMA journal_mode = OFF;" + script_from(0, kMigrations) + "; PRAGMA foreign_keys = ON");
  // Nothing here can be undone or needs to last, and each commit would walk through the whole cache.
  execute("BEGIN");
}

Database::Database(const std::string& path, ReadOnly /*tag*/, const RunIndex* run_index) try
    : path_(path),
      connection_(path, SQLite::OPEN_READONLY | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs),
      run_index_(run_index) {
} catch (const SQLite::Exception& error) {
  throw explain(path, error);
}

bool Database::transact(const std::function<void()>& work) try {
  const int changes = connection_.getTotalChanges();
  if (!is_temporary_) execute("BEGIN");
  try {
    work();
    if (!is_temporary_) execute("COMMIT");
  } catch (...) {
    if (!is_temporary_) connection_.tryExec("ROLLBACK");
    throw;
  }
  return connection_.getTotalChanges() != changes;
} catch (const SQLite::Exception& error) {
  throw explain(path_, error);
}

int64_t Database::used_bytes() {
  return number(
      "SELECT (page_count - freelist_count) * page_size "
      "FROM pragma_page_count, pragma_freelist_count, pragma_page_size");
}

void Database::release_free_pages() { run_script("PRAGMA incremental_vacuum"); }

SQLite::Statement& Database::prepared(const char* sql) {
  return statements_.try_emplace(sql, connection_, sql).first->second;
}

}  // namespace sparkwatch
