#include "pipeline/acceptance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <string_view>
#include <vector>

#include "model/text.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxSubjectBytes = 512;

// Spark's names ignore case.
std::string column_key(const std::string& name) {
  return boost::algorithm::to_lower_copy(plain_text(name, kMaxSubjectBytes));
}

// Tomorrow's orders_20270103 is today's orders_20270102.
std::string table_key(const std::string& name) {
  std::string stem = without_run_marks(column_key(name));
  return stem.empty() ? column_key(name) : stem;
}

bool covers(const Acceptance& acceptance, const Finding& finding, const Job& job, Timestamp logged_at) {
  const auto is_among = [](const std::string& name, const std::vector<std::string>& names, auto key) {
    return name.empty() || std::ranges::count(names, key(name), key) > 0;
  };
  // Not the other way round: to live with failed tasks is not to live with a run that fails.
  const bool is_of_kind = acceptance.kind == finding.kind || (acceptance.kind == kRunFailed && finding.is_failure);
  return is_of_kind && logged_at < acceptance.ends_at && std::ranges::includes(job.all, acceptance.labels) &&
         is_among(acceptance.table, finding.subjects.tables, table_key) &&
         is_among(acceptance.column, finding.subjects.columns, column_key);
}

void accept_effects(std::span<Finding> findings) {
  std::multimap<std::string_view, Finding*> effects;
  std::vector<const Finding*> accepted;
  for (Finding& finding : findings) {
    if (finding.accepted.empty()) {
      effects.emplace(finding.caused_by, &finding);
    } else {
      accepted.push_back(&finding);
    }
  }
  for (size_t next = 0; next < accepted.size(); ++next) {
    while (const auto effect = effects.extract(accepted[next]->id)) {
      effect.mapped()->accepted = accepted[next]->accepted;
      accepted.push_back(effect.mapped());
    }
  }
}

// Fixes that pay only together notify through one of them, which must not be an accepted one.
void pass_on_notifying(std::span<Finding> findings) {
  std::map<std::string, std::string> successors;
  for (const Finding& finding : findings) {
    if (!finding.accepted.empty()) successors.try_emplace(finding.id);
  }
  for (Finding& finding : findings) {
    const auto successor = successors.find(finding.paid_with);
    if (successor == successors.end() || !finding.accepted.empty()) continue;
    finding.paid_with = successor->second;
    if (successor->second.empty()) successor->second = finding.id;
  }
}

// All but ASCII is escaped, so that no terminal, page or editor changes it on its way.
std::string yaml_string(const std::string& text) {
  const std::string plain = plain_text(text, kMaxSubjectBytes);
  std::string quoted = "\"";
  for (std::string_view rest = plain; !rest.empty();) {
    const auto [bytes, code] = take_character(rest);
    if (code == '"' || code == '\\') quoted += '\\';
    quoted += code < 0x80      ? std::string(bytes)
              : code <= 0xFFFF ? fmt::format("\\u{:04x}", code)
                               : fmt::format("\\U{:08x}", code);
  }
  return quoted + '"';
}

}  // namespace

void apply_acceptances(std::span<Finding> findings, const Job& job, const Tuning& tuning, Timestamp logged_at) {
  for (Finding& finding : findings) {
    finding.app_name = job.app_name();
    const auto found = std::ranges::find_if(
        tuning.accepted, [&](const auto& acceptance) { return covers(*acceptance, finding, job, logged_at); });
    finding.accepted = found == tuning.accepted.end() ? "" : (*found)->reason;
  }
  if (tuning.accepted.empty()) return;
  accept_effects(findings);
  pass_on_notifying(findings);
}

std::string acceptance_yaml(const Finding& finding) {
  std::string yaml = fmt::format("- {{app_name: {}, kind: {}", yaml_string(finding.app_name), finding.kind);
  if (!finding.subjects.tables.empty()) yaml += ", table: " + yaml_string(finding.subjects.tables.front());
  if (!finding.subjects.columns.empty()) yaml += ", column: " + yaml_string(finding.subjects.columns.front());
  return yaml + ", reason: \"\"}";
}

}  // namespace sparkwatch
