#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compare/baseline.hpp"
#include "compare/pairing.hpp"
#include "compare/plan_diff.hpp"
#include "compare/profile.hpp"

namespace sparkwatch::compare {

enum class Reason : uint8_t { plan, input, resources, settings, skew, waiting, unknown };
constexpr std::array kReasonNames{"plan", "input", "resources", "settings", "skew", "waiting", "unknown"};

// Why a run took longer than usual. It points into the two profiles.
struct Slowdown {
  std::array<int64_t, kReasonNames.size()> ms{};  // they add up to the extra time
  Reason reason = Reason::unknown;                // the main one
  bool is_proven = false;                         // what that reason blames is itself unusual for the job

  QueryPair query;                             // the one that grew the most; `after` is null if none grew
  std::vector<PlanChange> plan_changes;        // of the query that lost the most to its plan
  std::vector<SettingChange> setting_changes;  // unless the job's usual runs have had these settings too

  [[nodiscard]] int64_t of(Reason part) const { return ms.at(static_cast<size_t>(part)); }
};

// `usual` is the profile of the baseline's typical run.
Slowdown explain_slowdown(const Baseline& baseline, const Profile& usual, const PastRun& run, const Profile& profile);

}  // namespace sparkwatch::compare
