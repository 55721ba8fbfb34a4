#include "pipeline/lookout.hpp"

#include <algorithm>

namespace sparkwatch {
namespace {

// In intervals. A part that appears only once it is full has waited far longer than a few of those.
constexpr int64_t kPauseForWholeFiles = 4;
constexpr int64_t kLongestPause = 10;
constexpr int64_t kLongestPauseIfSurveyed = 100;  // scans do not tell of a log that is gone
constexpr int64_t kSilencePerPause = 4;

}  // namespace

bool Lookout::is_due(const LogLocation& log, const Facts& facts, Timestamp now) const {
  const LogFiles* surveyed = log.surveyed.get();
  if (surveyed != nullptr && log.surveyed != heeded_ &&
      (surveyed->parts != facts.known.parts || surveyed->in_progress != facts.known.in_progress)) {
    return true;
  }
  const int64_t longest = interval_ms_ * (surveyed != nullptr ? kLongestPauseIfSurveyed : kLongestPause);
  if (now < looked_at_ || now - looked_at_ >= longest) return true;
  const int64_t shortest = interval_ms_ * (log.source->traits().files_appear_whole ? kPauseForWholeFiles : 1);
  const Timestamp seen_at = std::max(looked_at_, surveyed != nullptr ? facts.scanned_at : 0);
  return now - seen_at >= std::max(shortest, (now - facts.changed_at) / kSilencePerPause);
}

}  // namespace sparkwatch
