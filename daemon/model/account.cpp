#include "model/account.hpp"

#include <algorithm>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {

void MemoryPeak::include(const MemoryPeak& other) {
  heap_bytes = std::max(heap_bytes, other.heap_bytes);
  resident_bytes = std::max(resident_bytes, other.resident_bytes);
  samples += other.samples;
}

void Account::set_cost(const Prices& prices) {
  cost.reset();
  if (prices.core_hour == 0 && prices.gib_hour == 0) return;
  currency = prices.currency;
  cost = prices.core_hour * ratio(allocated_core_ms, kHourMs) +
         prices.gib_hour * allocated_gib_seconds * ratio(kSecondMs, kHourMs);
}

std::optional<double> Account::cost_of(int64_t core_ms) const {
  return cost ? std::optional(*cost * ratio(core_ms, allocated_core_ms)) : std::nullopt;
}

}  // namespace sparkwatch
