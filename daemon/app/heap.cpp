#include "app/heap.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <fstream>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

int64_t resident_bytes() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void keep_free_memory() {
  mallopt(M_MMAP_THRESHOLD, 2 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  mallopt(M_TOP_PAD, 512 * kKiB);
}

std::jthread return_free_memory() {
  return std::jthread([](const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kRound{200};
    // A trim walks the whole heap, which with 100,000 logs costs more than listing them.
    constexpr int kRoundsWhenSteady = 600;
    constexpr int64_t kLeastGrowth = 4 * kMiB;
    constexpr int64_t kGrowthOneIn = 16;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    int64_t trimmed_to = 0;
    for (int64_t round = 1; !stopped.wait_for(lock, stop, kRound, [&] { return stop.stop_requested(); }); ++round) {
      const int64_t growth = std::max(kLeastGrowth, trimmed_to / kGrowthOneIn);
      if (round % kRoundsWhenSteady != 0 && resident_bytes() - trimmed_to < growth) continue;
      malloc_trim(0);
      trimmed_to = resident_bytes();
    }
  });
}

}  // namespace sparkwatch
