#include "detectors/impact.hpp"

#include <algorithm>
#include <array>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

using enum Threshold::Type;
constexpr Threshold kCriticalLoss{"critical_loss", duration, 15 * kMinuteMs,
                                  "Skew, a straggler, a spill or failed tasks are critical if they lost this much."};
constexpr Threshold kWarningLoss{"warning_loss", duration, 5 * kMinuteMs,
                                 "A finding that lost this much is a warning, however long its query ran."};
constexpr Threshold kWarningShare{"warning_share", share, 0.2,
                                  "A smaller loss is a warning if it is this share of its query's or run's time."};
constexpr Threshold kLeastLoss{"least_loss", duration, 30 * kSecondMs,
                               "For that, the loss must be at least this long."};
constexpr Threshold kLeastCoreLoss{
    "least_core_seconds", count, 1000,
    "For a finding about a whole run, that share of its core time also counts, from this many core-seconds."};
constexpr Threshold kLeastDelay{
    "least_delay", duration, 4 * kSecondMs,
    "One slow task is a warning if its delay is that share of its query, and at least this long."};
constexpr Threshold kMajorStage{
    "major_stage", share, 0.1,
    "A large spill or fan-out is a warning only if its stage took this share of its query's time."};
constexpr Threshold kTimePerCore{"time_per_core", duration, kSecondMs,
                                 "A query that is still running is assumed to last at least this long for each of its "
                                 "cores, up to `critical_loss`."};
constexpr std::array kThresholds{&kCriticalLoss,  &kWarningLoss, &kWarningShare, &kLeastLoss,
                                 &kLeastCoreLoss, &kLeastDelay,  &kMajorStage,   &kTimePerCore};

bool reaches_share(const Finding& finding, int64_t duration_ms, int64_t core_ms, double part, const Tuning& tuning) {
  const auto reaches = [&](std::optional<double> seconds, int64_t whole_ms, double least_ms) {
    return seconds.value_or(0) * kSecondMs >=
           part * std::max(least_ms, tuning[kWarningShare] * static_cast<double>(whole_ms));
  };
  return reaches(finding.joint_lost_seconds, duration_ms, tuning[kLeastLoss]) ||
         reaches(finding.lost_core_seconds, core_ms, tuning[kLeastCoreLoss] * kSecondMs);
}

}  // namespace

std::span<const Threshold* const> severity_thresholds() { return kThresholds; }

Severity grade(const Impact& impact, int64_t duration_ms, const Tuning& tuning) {
  const auto lost = static_cast<double>(impact.lost_ms.value_or(0));
  const double notable = tuning[kWarningShare] * static_cast<double>(duration_ms);
  Severity severity = Severity::info;
  if (impact.much_data || lost >= std::min(tuning[kWarningLoss], std::max(tuning[kLeastLoss], notable)) ||
      static_cast<double>(impact.delay_ms) >= std::max(tuning[kLeastDelay], notable)) {
    severity = Severity::warning;
  }
  if (impact.failed_query || lost >= tuning[kCriticalLoss]) severity = Severity::critical;
  return std::min(severity, impact.ceiling);
}

Severity grade_for_run(const Finding& finding, const Impact& impact, int64_t duration_ms, int64_t core_ms,
                       const Tuning& tuning) {
  if (impact.failed_query) return Severity::critical;
  if (impact.at_least > Severity::info) return impact.at_least;
  if (!reaches_share(finding, duration_ms, core_ms, 1, tuning)) return Severity::info;
  const bool is_grave = detector_for(finding.kind)->never_intended &&
                        finding.joint_lost_seconds.value_or(0) * kSecondMs >= tuning[kCriticalLoss];
  return std::min(is_grave ? Severity::critical : Severity::warning, impact.ceiling);
}

bool is_worth_showing(const Finding& finding, int64_t duration_ms, int64_t core_ms, const Tuning& tuning) {
  constexpr double kPartOfAWarning = 0.25;
  return reaches_share(finding, duration_ms, core_ms, kPartOfAWarning, tuning);
}

Severity upheld_severity(const Finding& live, const Finding& final, const Tuning& tuning) {
  const bool still_costly = !live.provisional && final.joint_lost_seconds.value_or(0) * kSecondMs >= tuning[kLeastLoss];
  return still_costly ? std::max(final.severity, std::min(live.severity, Severity::warning)) : final.severity;
}

int64_t assumed_duration_ms(int64_t so_far_ms, int64_t cores, const Tuning& tuning) {
  return std::max(so_far_ms, static_cast<int64_t>(
                                 std::min(static_cast<double>(cores) * tuning[kTimePerCore], tuning[kCriticalLoss])));
}

bool could_warn(int64_t stage_ms, int64_t query_ms, const Tuning& tuning) {
  const Impact worst{
      .lost_ms = stage_ms, .delay_ms = stage_ms, .much_data = is_major_stage(stage_ms, query_ms, tuning)};
  return grade(worst, query_ms, tuning) > Severity::info;
}

bool is_major_stage(int64_t stage_ms, int64_t query_ms, const Tuning& tuning) {
  return static_cast<double>(stage_ms) >= tuning[kMajorStage] * static_cast<double>(query_ms);
}

}  // namespace sparkwatch
