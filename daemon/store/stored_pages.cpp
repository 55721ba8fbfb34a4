#include "store/stored_pages.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "api/page_json.hpp"
#include "store/database.hpp"
#include "store/query_table.hpp"

namespace sparkwatch {
namespace {

constexpr const char* kExpired =
    "This link has expired: what it pointed to is no longer in sparkwatch's state, which keeps only so much for so "
    "long. "
    "`sparkwatch analyze --format html` on the event log gives the same pages.";

const std::string kApplicationColumns =
    "SELECT members, infos, warnings, criticals, lost_ms, started_at, run, searchable FROM applications ";

ApplicationRow read_application(SQLite::Statement& row) {
  const auto number = [&](int column) { return row.getColumn(column).getInt64(); };
  return {.members = row.getColumn(0).getString(),
          .findings = {.counts = {{number(1), number(2), number(3)}}, .lost_ms = number(4)}};
}

ApplicationRow load_application(Database& database, uint64_t run_key) {
  static const std::string kOne = kApplicationColumns + "WHERE run = ?";
  const auto row = database.query(kOne.c_str(), run_key);
  if (!row->executeStep()) throw NotKept(kExpired);
  return read_application(*row);
}

FindingTotals totals_of_query(Database& database, uint64_t run_key, int64_t key) {
  FindingTotals totals;
  const auto rows =
      database.query("SELECT severity, root, lost_ms FROM findings WHERE run = ? AND query_key = ?", run_key, key);
  while (rows->executeStep()) {
    totals.add(static_cast<Severity>(rows->getColumn(0).getInt()), rows->getColumn(1).getInt() != 0,
               rows->getColumn(2).getInt64());
  }
  return totals;
}

std::vector<ListedQuery> load_listed(Database& database, uint64_t run_key, const std::set<int64_t>& keys) {
  std::vector<ListedQuery> listed;
  for (const int64_t key : keys) {
    const auto row = database.query(
        "SELECT duration_ms, members, stages, length(page) FROM queries WHERE run = ? AND key = ?", run_key, key);
    if (!row->executeStep()) continue;
    listed.push_back(
        {.row = {key, row->getColumn(0).getInt64(), row->getColumn(1).getString(), row->getColumn(2).getString()},
         .findings = totals_of_query(database, run_key, key),
         .kept = row->getColumn(3).getInt64() > 0});
  }
  return listed;
}

}  // namespace

std::string find_applications(Database& database, const std::optional<std::string>& app_name, const Search& search) {
  const auto where = [](const char* condition) {
    return kApplicationColumns + "WHERE " + condition +
           " AND (started_at, run) < (?, ?) ORDER BY started_at DESC, run DESC";
  };
  static const std::string kOfJob = where("app_name = ?");
  static const std::string kOfAll = where("? IS NULL");
  const auto rows =
      database.query(app_name ? kOfJob.c_str() : kOfAll.c_str(), app_name, search.after.value, search.after.row);
  std::vector<ApplicationRow> found;
  Cursor last;
  for (int examined = 0; rows->executeStep(); ++examined) {
    const bool wanted = search.matches(rows->getColumn(7).getText());
    if (examined == kMostExamined || (wanted && found.size() == search.limit))
      return applications_answer(found, last.text());
    if (wanted) found.push_back(read_application(*rows));
    last = {0, rows->getColumn(5).getInt64(), rows->getColumn(6).getInt64()};
  }
  return applications_answer(found, std::nullopt);
}

std::string find_application(Database& database, uint64_t run_key) {
  const ApplicationRow run = load_application(database, run_key);
  std::vector<std::string> findings;
  std::set<int64_t> keys;
  const auto worst =
      database.query("SELECT json, query_key FROM findings WHERE run = ? ORDER BY severity DESC, lost_ms DESC LIMIT ?",
                     run_key, kMostListed);
  while (worst->executeStep()) {
    findings.push_back(worst->getColumn(0).getString());
    keys.insert(worst->getColumn(1).getInt64());
  }
  const auto slowest =
      database.query("SELECT key FROM queries WHERE run = ? ORDER BY duration_ms DESC LIMIT ?", run_key, kMostListed);
  while (slowest->executeStep()) keys.insert(slowest->getColumn(0).getInt64());
  return application_answer(run, findings, load_listed(database, run_key, keys));
}

std::string find_query(Database& database, uint64_t run_key, int64_t key, const std::string& finding_id) {
  const ApplicationRow run = load_application(database, run_key);
  const auto named =
      database.query("SELECT query_key, json FROM findings WHERE run = ? AND id = ?", run_key, finding_id);
  const bool is_stored = named->executeStep();
  if (is_stored) key = named->getColumn(0).getInt64();
  const auto query = database.query("SELECT members, page FROM queries WHERE run = ? AND key = ?", run_key, key);
  if (!query->executeStep()) throw NotKept(kExpired);
  const std::string page = unpacked_page(query->getColumn(1).getString());
  if (page.empty())
    throw NotKept("This query's plan is not kept, since it has no finding and is not among its application's slowest.");

  std::vector<std::string> findings;
  const auto worst = database.query(
      "SELECT json FROM findings WHERE run = ? AND query_key = ? ORDER BY severity DESC, lost_ms DESC LIMIT ?", run_key,
      key, kMostListed);
  while (worst->executeStep()) findings.push_back(worst->getColumn(0).getString());
  if (is_stored && std::ranges::count(findings, named->getColumn(1).getString()) == 0) {
    findings.push_back(named->getColumn(1).getString());
  }
  return query_answer(run, findings, query->getColumn(0).getString(), page);
}

}  // namespace sparkwatch
