#include "text/alert_note.hpp"

#include <fmt/format.h>

#include "text/manual.hpp"

namespace sparkwatch {

std::string alert_note(const NotificationRule& rule, const Finding& finding) {
  using Verdict = NotificationRule::Verdict;
  const Verdict verdict = rule.judge(finding);
  if (verdict == Verdict::never || verdict == Verdict::notifies) return {};
  // By itself it has lost enough for the daily rule, whose verdict depends on the job's other runs.
  if (rule.min_lost_core_hours && finding.lost_core_seconds >= *rule.min_lost_core_hours * 3600) return {};
  std::string note =
      verdict == Verdict::other_kind ? finding.kind + " is not in alerts.kinds" : "this " + below_minimum_text(rule);
  note += ", so it sends no alert";
  if (!rule.min_lost_core_hours) return note;
  return fmt::format("{} unless it wastes alerts.min_lost_core_hours ({}) within a day", note,
                     *rule.min_lost_core_hours);
}

std::string below_minimum_text(const NotificationRule& rule) {
  return fmt::format("lost less than alerts.min_lost ({})",
                     threshold_setting(Threshold::Type::duration, static_cast<double>(rule.min_lost_ms)));
}

}  // namespace sparkwatch
