#pragma once

#include <cstdint>
#include <vector>

#include "model/fix.hpp"

namespace sparkwatch {

// The time that some periods cover. They may overlap.
class Coverage {
 public:
  explicit Coverage(std::vector<Period> periods);

  // How much of this period is covered.
  [[nodiscard]] int64_t of(Period period) const;
  // The parts of this period that are not.
  [[nodiscard]] std::vector<Period> gaps_in(Period period) const;

 private:
  [[nodiscard]] int64_t until(Timestamp time) const;

  std::vector<Period> periods_;  // in order, and apart
  std::vector<int64_t> before_;  // the time that the earlier ones cover
};

}  // namespace sparkwatch
