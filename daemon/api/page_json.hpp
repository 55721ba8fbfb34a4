#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/links.hpp"
#include "model/finding.hpp"
#include "model/run.hpp"

// The API's answers, put together from parts that were rendered earlier: the daemon keeps those in its store, and the
// one-file report in a spool. `members` are the inside of a JSON object.
namespace sparkwatch {

constexpr size_t kMostListed = 200;  // of an application's slowest queries, and of its worst findings

struct PageContext {
  const Run& run;
  uint64_t key = 0;
  const std::string& app_name;
  const std::string& history_server;

  [[nodiscard]] HistoryLinks history() const { return {history_server, run}; }
};

struct FindingTotals {
  FindingTally counts;
  int64_t lost_ms = 0;  // of the roots

  void add(Severity severity, bool is_root, int64_t its_lost_ms);
};

struct ApplicationRow {
  std::string members;
  FindingTotals findings;
};

struct QueryRow {
  int64_t key = 0;
  int64_t duration_ms = 0;
  std::string members;
  std::string stages;  // the inside of an array
};

struct ListedQuery {
  QueryRow row;
  FindingTotals findings;
  bool kept = false;
};

// -1 if it is not known, which orders it last.
int64_t lost_ms_of(std::optional<double> lost_seconds);

std::string clipped(std::string_view text, size_t most_bytes = 2000);

std::string application_members(const PageContext& context, int64_t query_count);

std::string findings_answer(std::span<const std::string> findings, const std::optional<std::string>& next_cursor);
std::string applications_answer(std::span<const ApplicationRow> applications,
                                const std::optional<std::string>& next_cursor);
std::string application_answer(const ApplicationRow& run, std::span<const std::string> findings,
                               std::vector<ListedQuery> queries);
std::string query_answer(const ApplicationRow& run, std::span<const std::string> findings, std::string_view row_members,
                         std::string_view page_members);

}  // namespace sparkwatch
