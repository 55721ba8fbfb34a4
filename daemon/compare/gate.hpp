#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compare/comparison.hpp"

// When a comparison fails a pull request.
namespace sparkwatch::compare {

// A figure of the mean run whose rise can be limited.
struct Cost {
  std::string_view name;  // on the command line
  std::string_view label;
  int64_t least_change;  // a smaller rise is noise, whatever its share
  int64_t (*of)(const Profile&);
  std::string (*text)(int64_t);
};

extern const std::array<Cost, 3> kCosts;

struct RiseLimit {
  const Cost* cost = nullptr;
  double percent = 0;

  // "time=20%"
  static std::optional<RiseLimit> parse(std::string_view text);
};

struct Gate {
  std::optional<Severity> fail_on;
  std::vector<RiseLimit> max_rises;

  [[nodiscard]] bool is_set() const { return fail_on || !max_rises.empty(); }
  // A sentence for each reason to fail. Any gate that is set fails if the later side did not finish its work.
  [[nodiscard]] std::vector<std::string> failures(const Comparison& comparison) const;
};

// Whether it is not accepted, and is new or worse or cannot be shown to be old.
bool may_fail_gate(const FindingChange& change);

}  // namespace sparkwatch::compare
