#include "app/heap.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <condition_variable>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

int64_t pages_faulted_in() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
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
    constexpr int kRoundsWhenSteady = 50;
    constexpr int64_t kGrowthInPages = 2048;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    int64_t pages = 0;
    for (int64_t round = 1; !stopped.wait_for(lock, stop, kRound, [&] { return stop.stop_requested(); }); ++round) {
      if (round % kRoundsWhenSteady != 0 && pages_faulted_in() - pages < kGrowthInPages) continue;
      malloc_trim(0);
      pages = pages_faulted_in();
    }
  });
}

}  // namespace sparkwatch
