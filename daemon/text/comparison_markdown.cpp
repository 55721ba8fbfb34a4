#include "text/comparison_markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "model/text.hpp"
#include "model/units.hpp"
#include "text/comparison_text.hpp"
#include "text/markdown.hpp"
#include "text/query_change_text.hpp"
#include "text/table.hpp"

namespace sparkwatch::compare {
namespace {

std::string verdict_markdown(const Comparison& comparison, const Gate& gate) {
  std::vector<std::string> failures = gate.failures(comparison);
  const bool is_unread = !comparison.before.unread.empty() || !comparison.after.unread.empty();
  if (is_unread) failures.emplace_back("Some logs could not be read.");
  if (!gate.is_set() && comparison.after.stopped_early) failures.emplace_back("A run failed or did not finish.");
  const char* outcome = !gate.is_set() ? "" : failures.empty() ? "Passed. " : "Failed. ";
  std::string text = fmt::format("## sparkwatch: {}{}\n\n", outcome, findings_sentence(comparison, {}));
  for (const std::string& failure : failures) text += "- **" + failure + "**\n";
  return text + (failures.empty() ? "" : "\n") + queries_sentence(comparison) + "\n";
}

std::string costs_markdown(const Comparison& comparison) {
  const bool is_comparable = comparison.before.finished_each_job() && comparison.after.finished_each_job();
  Table table{{{""}, {"Before", true}, {"After", true}, {"Change", true}}};
  for (const Cost& cost : kCosts) {
    const int64_t before = cost.of(comparison.before);
    const int64_t after = cost.of(comparison.after);
    table.rows.push_back({std::string(cost.label), cost.text(before), cost.text(after),
                          is_comparable ? std::string(trimmed(change_text(before, after))) : ""});
  }
  return table.markdown();
}

std::string new_findings_markdown(const Comparison& comparison) {
  constexpr size_t kMostShown = 10;
  constexpr size_t kMostBytes = kCommentBytes / 3;
  std::vector<FindingChange> changes;
  std::ranges::copy_if(comparison.all_findings(), std::back_inserter(changes), may_fail_gate);
  std::ranges::stable_sort(changes, std::greater(), [](const FindingChange& each) { return each.after->severity; });
  const size_t shown = std::min(changes.size(), kMostShown);
  std::string text;
  for (const FindingChange& change : std::span(changes).first(shown)) {
    text += finding_markdown(*change.after,
                             fmt::format("{} ", change.is_regression() ? name_of(change.verdict) : "maybe new"));
  }
  if (shown < changes.size()) text += fmt::format("- and {}\n", counted(changes.size() - shown, "more finding"));
  return text.empty() ? text : first_lines(text, kMostBytes) + "\n";
}

}  // namespace
}  // namespace sparkwatch::compare

std::string sparkwatch::comparison_markdown(const compare::Comparison& comparison, const compare::Gate& gate) {
  return compare::verdict_markdown(comparison, gate) + "\n" + compare::costs_markdown(comparison) + "\n" +
         compare::new_findings_markdown(comparison) +
         markdown_details("What changed", first_lines(comparison_text(comparison, {}), kCommentBytes / 3));
}
