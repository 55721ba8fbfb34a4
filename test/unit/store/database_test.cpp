#include "store/database.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>

#include "store/log_table.hpp"

namespace sparkwatch {
namespace {

struct StateFile {
  std::string path = std::filesystem::temp_directory_path() / ("sparkwatch-test-" + std::to_string(getpid()));
  std::vector<std::string> logs{"app-1"};

  StateFile() {
    Database database(path);
    database.transact([&] { save_scan(database, "/logs", {}, logs, {}, 0); });
  }
  ~StateFile() { std::filesystem::remove(path); }

  [[nodiscard]] Database upgraded_by(const char* migration) const {
    std::vector migrations(kMigrations.begin(), kMigrations.end());
    migrations.push_back(migration);
    return Database(path, migrations);
  }
};

}  // namespace

TEST_CASE_FIXTURE(StateFile, "a later release migrates the state once, and the earlier one then refuses it") {
  for (int start = 0; start < 2; ++start) {
    Database database = upgraded_by("ALTER TABLE logs ADD COLUMN more INTEGER");
    CHECK(load_log(database, {"/logs", "app-1"}).has_value());
  }
  CHECK_THROWS_AS(Database{path}, StateError);
}

TEST_CASE_FIXTURE(StateFile, "a migration that fails leaves the state as it was") {
  CHECK_THROWS_AS(static_cast<void>(upgraded_by("DELETE FROM logs; nonsense")), StateError);
  Database database(path);
  CHECK(load_known_logs(database, "/logs").size() == 1);
}

TEST_CASE_FIXTURE(StateFile, "a directory that has long gone unwatched is new again") {
  Database database(path);
  const std::vector<std::string> watched{"/logs"};
  forget_unwatched(database, watched, 200, 100);
  CHECK(load_known_logs(database, "/logs").size() == 1);
  forget_unwatched(database, {}, 400, 300);
  save_scan(database, "/logs", {}, logs, {}, 500);
  const LogRecord log = load_log(database, {"/logs", "app-1"}).value();
  CHECK(log.in_first_scan);
  CHECK(log.found_at == 500);
}

}  // namespace sparkwatch
