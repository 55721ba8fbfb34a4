#include "replay/free_slots.hpp"

#include <algorithm>

namespace sparkwatch {

int64_t FreeSlots::take(int64_t cores, Timestamp time) { return move(free_, taken_early_, cores, time); }

int64_t FreeSlots::give(int64_t cores, Timestamp time) { return move(taken_early_, free_, cores, time); }

void FreeSlots::withdraw(int64_t cores, Timestamp time) {
  std::ranges::reverse(free_);
  take(cores, time);
  std::ranges::reverse(free_);
}

int64_t FreeSlots::move(std::deque<Batch>& from, std::deque<Batch>& rest, int64_t cores, Timestamp time) {
  Timestamp since = time;
  while (cores > 0 && !from.empty()) {
    const int64_t part = std::min(cores, from.front().cores);
    since = from.front().since;
    cores -= part;
    if ((from.front().cores -= part) == 0) from.pop_front();
  }
  if (cores == 0) return std::max<int64_t>(time - since, 0);
  rest.push_back({time, cores});
  return 0;
}

}  // namespace sparkwatch
