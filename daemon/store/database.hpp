#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

#include "store/columns.hpp"
#include "store/schema.hpp"

namespace sparkwatch {

class RunIndex;

// Its message names the file, the cause and the way out.
class StateError : public std::runtime_error {
 public:
  StateError(const std::string& message, bool damaged) : std::runtime_error(message), damaged_(damaged) {}
  [[nodiscard]] bool damaged() const { return damaged_; }

 private:
  bool damaged_;
};

StateError state_damage(const std::string& path, std::string_view detail);

// The state file, at the latest schema version. For one thread at a time.
class Database {
 public:
  struct Reset {
    void operator()(SQLite::Statement* statement) const { statement->tryReset(); }
  };
  using Rows = std::unique_ptr<SQLite::Statement, Reset>;

  // Creates or migrates the file. Throws StateError, and leaves a file that it cannot use as it is.
  explicit Database(const std::string& path, std::span<const char* const> migrations = kMigrations);

  // Another connection to a file that is open already. It only reads, and does not wait for the one that writes.
  struct ReadOnly {};
  Database(const std::string& path, ReadOnly /*tag*/, const RunIndex* run_index = nullptr);

  // An empty one that is gone once it is closed. What does not fit its cache goes to an unnamed file under $TMPDIR.
  // It undoes nothing when a transaction fails.
  struct Temporary {};
  explicit Database(Temporary /*tag*/);

  // Commits all of `work` or none of it, and returns whether it wrote anything. Throws StateError. The functions below
  // are called only from `work`.
  bool transact(const std::function<void()>& work);

  // `sql` must be a literal or a static: its address finds the prepared statement.
  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(&prepared(sql));
    [[maybe_unused]] int index = 0;
    (bind_columns(*rows, index, values), ...);
    return rows;
  }

  // Returns how many rows changed.
  template <typename... Values>
  int execute(const char* sql, const Values&... values) {
    return query(sql, values...)->exec();
  }

  // The first column of the first row, or 0.
  template <typename... Values>
  int64_t number(const char* sql, const Values&... values) {
    const Rows rows = query(sql, values...);
    return rows->executeStep() ? rows->getColumn(0).getInt64() : 0;
  }

  void run_script(const std::string& sql) { connection_.exec(sql); }

  // The one that the file's writer keeps up to date, if it does.
  [[nodiscard]] const RunIndex* run_index() const { return run_index_; }

  int64_t used_bytes();
  void release_free_pages();

 private:
  SQLite::Statement& prepared(const char* sql);

  std::string path_;
  SQLite::Database connection_;
  std::unordered_map<const char*, SQLite::Statement> statements_;
  const RunIndex* run_index_ = nullptr;
  bool is_temporary_ = false;
};

}  // namespace sparkwatch
