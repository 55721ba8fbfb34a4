#pragma once

#include <cstdint>
#include <vector>

#include "compare/pairing.hpp"
#include "compare/plan_diff.hpp"
#include "compare/profile.hpp"

namespace sparkwatch::compare {

// In the order in which they are reported.
enum class Verdict : uint8_t {
  added,
  worse,
  gone,
  kept,
  chance,   // on one side only, and timing or chance can account for that
  unknown,  // on one side only, and the other did not get as far
};

// "new", "worse", "gone", "kept", "chance", "unknown"
const char* name_of(Verdict verdict);

struct FindingChange {
  Verdict verdict = Verdict::kept;
  const Finding* before = nullptr;
  const Finding* after = nullptr;

  [[nodiscard]] const Finding& latest() const { return after != nullptr ? *after : *before; }
  [[nodiscard]] bool is_regression() const { return verdict == Verdict::added || verdict == Verdict::worse; }
};

struct QueryChange : QueryPair {
  std::vector<PlanChange> plan_changes;
  std::vector<SettingChange> setting_changes;  // beyond those of the runs
  std::vector<FindingChange> findings;
};

// It points into the two profiles.
struct Comparison {
  const Profile& before;
  const Profile& after;
  std::vector<SettingChange> setting_changes;
  std::vector<QueryChange> queries;     // regressions first, and then by the time gained or lost
  std::vector<FindingChange> findings;  // about whole runs

  // Those about whole runs, and then the queries'.
  [[nodiscard]] std::vector<FindingChange> all_findings() const;
  [[nodiscard]] int64_t count(Verdict verdict) const;
  // The queries that always fail after, and never did before.
  [[nodiscard]] int64_t newly_failing() const;
};

Comparison compare_profiles(Profile& before, Profile& after);

}  // namespace sparkwatch::compare
