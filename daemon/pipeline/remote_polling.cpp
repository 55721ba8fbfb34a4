#include "pipeline/remote_polling.hpp"

#include <algorithm>

namespace sparkwatch {
namespace {

// In intervals. A part that appears only once it is full has waited far longer than a few of those.
constexpr int64_t kPauseForWholeFiles = 4;
constexpr int64_t kLongestPause = 10;
constexpr int64_t kLongestPauseIfListed = 100;  // scans do not tell of a log that is gone
constexpr int64_t kSilencePerPause = 4;

}  // namespace

bool RemotePolling::is_due(const LogLocation& log, const Facts& facts, SteadyTime now) const {
  const LogFiles* listed = log.listed_files.get();
  if (listed != nullptr && log.listed_files != listing_at_last_poll_ &&
      (listed->parts != facts.known.parts || listed->in_progress != facts.known.in_progress)) {
    return true;
  }
  if (now - polled_at_ >= interval_ * (listed != nullptr ? kLongestPauseIfListed : kLongestPause)) return true;
  const SteadyTime::duration shortest = interval_ * (log.source->traits().files_appear_whole ? kPauseForWholeFiles : 1);
  const SteadyTime seen_at = listed != nullptr ? std::max(polled_at_, facts.scanned_at) : polled_at_;
  return now - seen_at >= std::max(shortest, (now - facts.changed_at) / kSilencePerPause);
}

}  // namespace sparkwatch
