#include "store/finding_search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "api/page_json.hpp"
#include "store/database.hpp"

namespace sparkwatch {
namespace {

// The columns that have indexes of their own, from the narrowest.
constexpr std::array kScopes{"application_id", "app_name", "kind", ""};

// Each severity is a range of the index, and SQLite merges the three as it goes. Rows that tie with the cursor are a
// range of their own, so that a page deep among equals does not walk past the earlier ones.
std::string search_statement(std::string_view scope, FindingOrder order) {
  const bool worst = order == FindingOrder::worst;
  const char* value = worst ? "lost_ms" : "observed_at";
  const std::string index =
      fmt::format("{}_findings{}{}", worst ? "worst" : "newest", scope.empty() ? "" : "_by_", scope);
  const std::string within = scope.empty() ? "?1 IS NULL" : fmt::format("{} = ?1", scope);
  std::vector<std::string> ranges;
  const auto add = [&](const std::string& condition) {
    ranges.push_back(fmt::format(
        "SELECT severity, {} AS value, sequence, app_name, kind, observed_at, searchable, json FROM findings "
        "INDEXED BY {} WHERE {} AND {}",
        value, index, within, condition));
  };
  if (worst) {
    add("severity = ?3 AND severity >= ?2 AND lost_ms = ?4 AND sequence < ?5");
    add("severity = ?3 AND severity >= ?2 AND lost_ms < ?4");
    add("severity < ?3 AND severity >= ?2");
  }
  for (int severity = 0; !worst && severity <= static_cast<int>(Severity::critical); ++severity) {
    add(fmt::format("severity = {0} AND {0} >= ?2 AND observed_at = ?4 AND sequence < ?5", severity));
    add(fmt::format("severity = {0} AND {0} >= ?2 AND observed_at < ?4", severity));
  }
  return fmt::format("{} ORDER BY {}value DESC, sequence DESC", fmt::join(ranges, " UNION ALL "),
                     worst ? "severity DESC, " : "");
}

const char* search_statement_for(size_t scope, FindingOrder order) {
  static const auto kStatements = [] {
    std::array<std::array<std::string, 2>, kScopes.size()> all;
    for (size_t each = 0; each < kScopes.size(); ++each) {
      all.at(each) = {search_statement(kScopes.at(each), FindingOrder::newest),
                      search_statement(kScopes.at(each), FindingOrder::worst)};
    }
    return all;
  }();
  return kStatements.at(scope).at(static_cast<size_t>(order)).c_str();
}

bool passes(SQLite::Statement& row, const FindingFilter& filter) {
  if (filter.app_name && *filter.app_name != row.getColumn(3).getText()) return false;
  if (filter.kind && *filter.kind != row.getColumn(4).getText()) return false;
  if (row.getColumn(5).getInt64() < filter.observed_since) return false;
  return filter.search.matches(row.getColumn(6).getText());
}

}  // namespace

std::string find_findings(Database& database, const FindingFilter& filter) {
  const std::array<std::optional<std::string>, kScopes.size()> values{filter.application_id, filter.app_name,
                                                                      filter.kind};
  const Cursor& after = filter.search.after;
  size_t scope = 0;
  while (scope + 1 < values.size() && !values.at(scope)) ++scope;
  const auto rows = database.query(search_statement_for(scope, filter.order), values.at(scope), filter.min_severity,
                                   after.group, after.value, after.row);
  std::vector<std::string> found;
  Cursor last;
  for (int examined = 0; rows->executeStep(); ++examined) {
    const Cursor here{rows->getColumn(0).getInt64(), rows->getColumn(1).getInt64(), rows->getColumn(2).getInt64()};
    if (filter.order == FindingOrder::newest && here.value < filter.observed_since) break;
    const bool wanted = passes(*rows, filter);
    if (examined == kMostExamined || (wanted && found.size() == filter.search.limit))
      return findings_answer(found, last.text());
    if (wanted) found.push_back(rows->getColumn(7).getString());
    last = here;
  }
  return findings_answer(found, std::nullopt);
}

}  // namespace sparkwatch
