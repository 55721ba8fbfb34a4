#include "pipeline/notification_rule.hpp"

namespace sparkwatch {
namespace {

constexpr double kLeastShareOfDay = 0.2;

}  // namespace

NotificationRule::Verdict NotificationRule::judge(const Finding& finding) const {
  if (!finding.accepted.empty()) return Verdict::never;
  const bool told_by_another = !finding.caused_by.empty() || !finding.paid_with.empty();
  if (told_by_another || finding.intended || finding.is_over || finding.severity < min_severity) return Verdict::never;
  const Detector* detector = detector_for(finding.kind);
  if (detector != nullptr && detector->always_notifies) return Verdict::notifies;
  if (!kinds.contains(finding.kind)) return Verdict::other_kind;
  const double lost_ms = finding.joint_lost_seconds.value_or(finding.lost_seconds.value_or(0)) * kSecondMs;
  return lost_ms >= static_cast<double>(min_lost_ms) ? Verdict::notifies : Verdict::below_minimum;
}

bool NotificationRule::is_costly_day(double lost_core_seconds, double job_core_seconds) const {
  return min_lost_core_hours && lost_core_seconds * kSecondMs >= *min_lost_core_hours * kHourMs &&
         lost_core_seconds >= kLeastShareOfDay * job_core_seconds;
}

}  // namespace sparkwatch
