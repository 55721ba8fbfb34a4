#include "compare/sizing.hpp"

#include <algorithm>
#include <vector>

#include "model/statistics.hpp"

namespace sparkwatch::compare {

std::optional<Sizing> sizing_of(std::span<const Account> accounts) {
  constexpr double kMostTimeFactor = 1.1;
  std::vector<const Account*> replayed;
  std::vector<int64_t> cores;
  std::vector<double> busy_shares;
  Sizing sizing;
  const auto own_size = [](const Account& account) {
    return std::ranges::find(account.scaling, account.peak_cores, &Scaled::cores);
  };
  for (const Account& account : accounts) {
    if (own_size(account) == account.scaling.end()) continue;
    replayed.push_back(&account);
    cores.push_back(account.peak_cores);
    busy_shares.push_back(ratio(account.busy_core_ms, account.allocated_core_ms));
    sizing.peak_heap_bytes = std::max(sizing.peak_heap_bytes, account.memory_peak.heap_bytes);
  }
  if (replayed.empty()) return std::nullopt;
  sizing.runs = std::ssize(replayed);
  sizing.cores = median(cores);
  sizing.busy_share = median(busy_shares);
  sizing.executor_heap_bytes = replayed.front()->executor_heap_bytes;

  for (const Account* account : replayed) {
    const auto is_enough = [&](const Scaled& size) {
      return ratio(size.ms, own_size(*account)->ms) <= kMostTimeFactor;
    };
    sizing.enough_cores = std::max(sizing.enough_cores, std::ranges::find_if(account->scaling, is_enough)->cores);
  }
  sizing.enough_cores = std::min(sizing.enough_cores, sizing.cores);
  std::vector<double> times;
  std::vector<double> core_times;
  for (const Account* account : replayed) {
    const auto own = own_size(*account);
    const auto size = std::ranges::lower_bound(account->scaling.begin(), own, sizing.enough_cores, {}, &Scaled::cores);
    times.push_back(ratio(size->ms, own->ms));
    core_times.push_back(ratio(size->core_ms, own->core_ms));
  }
  sizing.time_factor = median(times);
  sizing.core_time_factor = median(core_times);
  return sizing;
}

}  // namespace sparkwatch::compare
