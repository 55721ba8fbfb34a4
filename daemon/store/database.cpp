#include "store/database.hpp"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <filesystem>

namespace sparkwatch {
namespace {

constexpr int kBusyTimeoutMs = 1000;

StateError explain(const std::string& path, const SQLite::Exception& error) {
  switch (error.getErrorCode()) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return state_damage(path, error.what());
    case SQLITE_FULL:
      return {fmt::format("cannot write the state in {}: the disk is full", path), false};
    case SQLITE_IOERR:
      return {fmt::format("cannot use the state in {}: {}; is the disk full or failing?", path, error.what()), false};
    default:
      return {fmt::format("cannot use the state in {}: {}", path, error.what()), false};
  }
}

void migrate(SQLite::Database& connection, size_t version, std::span<const char* const> migrations) {
  if (version == migrations.size()) return;
  SQLite::Transaction transaction(connection);
  for (const char* migration : migrations.subspan(version)) connection.exec(migration);
  connection.exec(fmt::format("PRAGMA user_version = {}", migrations.size()));
  transaction.commit();
}

// Built under another name, so that a state file without a schema is always damage and never an interrupted start.
void create(const std::string& path, std::span<const char* const> migrations) {
  const std::string draft = path + ".new";
  for (const char* leftover : {".new", ".new-journal", "-wal", "-shm"}) std::filesystem::remove(path + leftover);
  {
    SQLite::Database connection(draft, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    // A commit changes a few bytes in each of many indexes, and writes each such page whole.
    connection.exec("PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL");
    migrate(connection, 0, migrations);
  }
  std::filesystem::rename(draft, path);
}

SQLite::Database connect(const std::string& path, std::span<const char* const> migrations) try {
  // Counting its memory takes a lock in each allocation. Only the call before the first connection has an effect.
  [[maybe_unused]] static const int kUncounted = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  if (!std::filesystem::exists(path)) create(path, migrations);
  // Checked first, because SQLite would delete the write-ahead log beside an empty file.
  if (std::filesystem::is_empty(path)) throw state_damage(path, "the file is empty");
  chmod(path.c_str(), S_IRUSR | S_IWUSR);  // SQLite gives its side files the same mode

  SQLite::Database connection(path, SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs);
  const size_t version = connection.execAndGet("PRAGMA user_version").getUInt();
  if (version == 0) throw state_damage(path, "it has no schema version");
  if (version > migrations.size()) {
    throw StateError(fmt::format("the state in {} has schema version {}, and this sparkwatch knows only up to {}; "
                                 "run the newer release, or name another directory with --state-dir",
                                 path, version, migrations.size()),
                     false);
  }
  // A commit then costs no fsync and still survives the process. A power cut can undo the last few, each as a whole.
  connection.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  connection.exec("PRAGMA journal_size_limit = 41943040");
  connection.exec("PRAGMA temp_store = MEMORY");  // a container may have nowhere else to write
  migrate(connection, version, migrations);
  connection.exec("PRAGMA foreign_keys = ON");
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

Database::Database(const std::string& path, std::span<const char* const> migrations) try
    : path_(path), connection_(connect(path, migrations)), checkpointer_(std::in_place, connection_) {
} catch (const SQLite::Exception& error) {
  throw explain(path, error);
}

Database::Database(const std::string& path, ReadOnly /*tag*/) try
    : path_(path), connection_(path, SQLite::OPEN_READONLY | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs) {
} catch (const SQLite::Exception& error) {
  throw explain(path, error);
}

bool Database::transact(const std::function<void()>& work) try {
  const int changes = connection_.getTotalChanges();
  SQLite::Transaction transaction(connection_);
  work();
  transaction.commit();
  return connection_.getTotalChanges() != changes;
} catch (const SQLite::Exception& error) {
  throw explain(path_, error);
}

int64_t Database::used_bytes() {
  const Rows size = query(
      "SELECT (page_count - freelist_count) * page_size "
      "FROM pragma_page_count, pragma_freelist_count, pragma_page_size");
  size->executeStep();
  return size->getColumn(0).getInt64();
}

void Database::release_free_pages() { connection_.exec("PRAGMA incremental_vacuum"); }

SQLite::Statement& Database::prepared(const char* sql) {
  return statements_.try_emplace(sql, connection_, sql).first->second;
}

}  // namespace sparkwatch
