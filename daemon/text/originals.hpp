#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "model/plan.hpp"

namespace sparkwatch {

// Spark logs a shared subplan in full under each of its readers. The views draw only the first.
class Originals {
 public:
  explicit Originals(const Plan& plan);

  // The node that this one repeats, or kNoNode.
  [[nodiscard]] NodeIndex of(NodeIndex index) const;

 private:
  const Plan& plan_;
  std::map<std::pair<int64_t, std::string_view>, NodeIndex> firsts_;  // by first accumulator and name
};

}  // namespace sparkwatch
