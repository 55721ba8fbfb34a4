#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "store/checkpointer.hpp"
#include "store/schema.hpp"

namespace sparkwatch {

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
  struct Blob {
    std::string_view bytes;
  };
  using Rows = std::unique_ptr<SQLite::Statement, Reset>;

  // Creates or migrates the file. Throws StateError, and leaves a file that it cannot use as it is.
  explicit Database(const std::string& path, std::span<const char* const> migrations = kMigrations);

  // Another connection to a file that is open already. It only reads, and does not wait for the one that writes.
  struct ReadOnly {};
  Database(const std::string& path, ReadOnly /*tag*/);

  // Commits all of `work` or none of it, and returns whether it wrote anything. Throws StateError. The functions below
  // are called only from `work`.
  bool transact(const std::function<void()>& work);

  // `sql` must be a literal: its address finds the prepared statement.
  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(&prepared(sql));
    [[maybe_unused]] int index = 0;
    (bind(*rows, ++index, values), ...);
    return rows;
  }

  // Returns how many rows changed.
  template <typename... Values>
  int execute(const char* sql, const Values&... values) {
    return query(sql, values...)->exec();
  }

  int64_t used_bytes();
  void release_free_pages();

 private:
  template <typename Value>
  static void bind(SQLite::Statement& statement, int index, const Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      statement.bind(index, static_cast<int64_t>(value));
    } else {
      statement.bind(index, value);
    }
  }
  template <typename Value>
  static void bind(SQLite::Statement& statement, int index, const std::optional<Value>& value) {
    value ? bind(statement, index, *value) : statement.bind(index);
  }

  static void bind(SQLite::Statement& statement, int index, const Blob& blob) {
    statement.bind(index, static_cast<const void*>(blob.bytes.data()), static_cast<int>(blob.bytes.size()));
  }

  SQLite::Statement& prepared(const char* sql);

  std::string path_;
  SQLite::Database connection_;
  std::optional<Checkpointer> checkpointer_;  // unless it is read-only
  std::unordered_map<const char*, SQLite::Statement> statements_;
};

}  // namespace sparkwatch
