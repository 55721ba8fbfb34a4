#include "compare/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/units.hpp"

namespace sparkwatch::compare {

const std::array<Cost, 3> kCosts{{
    {"time", "time", info_of(Measure::time).least_change,
     [](const Profile& side) { return side.mean_total(Measure::time); }, format_duration},
    {"core-time", "core time", info_of(Measure::task_time).least_change,
     [](const Profile& side) { return side.mean_total([](const Run& run) { return run.account.allocated_core_ms; }); },
     format_duration},
    {"shuffle", "shuffle", info_of(Measure::shuffle_bytes).least_change,
     [](const Profile& side) { return side.mean_total(Measure::shuffle_bytes); }, format_bytes},
}};

std::optional<RiseLimit> RiseLimit::parse(std::string_view text) {
  const size_t equals = text.find('=');
  const auto* const cost = std::ranges::find(kCosts, text.substr(0, equals), &Cost::name);
  if (cost == kCosts.end() || !text.ends_with('%')) return std::nullopt;
  RiseLimit limit{cost};
  const auto [end, error] = std::from_chars(&text[equals + 1], &text.back(), limit.percent);
  const bool is_valid =
      error == std::errc() && end == &text.back() && std::isfinite(limit.percent) && limit.percent >= 0;
  return is_valid ? std::optional(limit) : std::nullopt;
}

bool may_fail_gate(const FindingChange& change) {
  const bool may_be_new = change.is_regression() || change.verdict == Verdict::unknown;
  return may_be_new && change.after != nullptr && change.after->accepted.empty();
}

std::vector<std::string> Gate::failures(const Comparison& comparison) const {
  std::vector<std::string> reasons;
  if (!is_set()) return reasons;
  if (comparison.after.stopped_early) reasons.emplace_back("A run failed or did not finish.");
  if (comparison.newly_failing() > 0) reasons.emplace_back("A query that used to complete now fails.");
  const int64_t findings = std::ranges::count_if(comparison.all_findings(), [&](const FindingChange& change) {
    return fail_on && may_fail_gate(change) && change.after->severity >= *fail_on;
  });
  if (fail_on && findings > 0) {
    reasons.push_back(fmt::format("{} reached `{}`.", counted(findings, "new or worse finding"), name_of(*fail_on)));
  }
  for (const auto& [cost, percent] : max_rises) {
    const int64_t before = cost->of(comparison.before);
    const int64_t after = cost->of(comparison.after);
    const int64_t rise = after - before;
    if (rise < cost->least_change || 100 * static_cast<double>(rise) <= percent * static_cast<double>(before)) continue;
    reasons.push_back(fmt::format("The {} rose from {} to {}, by more than {}%.", cost->label, cost->text(before),
                                  cost->text(after), percent));
  }
  return reasons;
}

}  // namespace sparkwatch::compare
