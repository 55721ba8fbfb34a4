#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "detectors/detector.hpp"
#include "store/database.hpp"
#include "store/finding_table.hpp"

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
    ranges.push_back(
        fmt::format("SELECT severity, {} AS value, sequence, app_name, kind, observed_at FROM findings "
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

bool has_words(Database& database, int64_t sequence, const Search& search) {
  if (search.words.empty()) return true;
  std::string text;
  std::string kind;
  Severity severity{};
  read_row(*database.query("SELECT printf('%.2000s %s %s %s %s %s %s', name, runs.id, findings.user, kind, cause, "
                           "node, summary), kind, severity FROM findings JOIN runs USING (run) WHERE sequence = ?",
                           sequence),
           text, kind, severity);
  const Detector* detector = detector_for(kind);
  return search.matches(fmt::format("{} {} {}", text, name_of(severity), detector != nullptr ? detector->name : ""));
}

}  // namespace

Found<StoredFinding> find_findings(Database& database, const FindingFilter& filter) {
  const std::array<std::optional<std::string>, kScopes.size()> values{filter.application_id, filter.app_name,
                                                                      filter.kind};
  Cursor place = filter.search.after;
  size_t scope = 0;
  while (scope + 1 < values.size() && !values.at(scope)) ++scope;
  const auto rows = database.query(search_statement_for(scope, filter.order), values.at(scope), filter.min_severity,
                                   place.group, place.value, place.row);
  Found<StoredFinding> found;
  std::string app_name;
  std::string kind;
  Timestamp observed_at = 0;
  while (read_row(*rows, place.group, place.value, place.row, app_name, kind, observed_at)) {
    if (filter.order == FindingOrder::newest && observed_at < filter.observed_since) break;
    const bool is_wanted = filter.app_name.value_or(app_name) == app_name && filter.kind.value_or(kind) == kind &&
                           observed_at >= filter.observed_since && has_words(database, place.row, filter.search);
    if (!found.consider(filter.search, place, is_wanted, [&] { return finding_at(database, place.row); })) break;
  }
  return found;
}

}  // namespace sparkwatch
