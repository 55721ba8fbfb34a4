#include "exporters/alerts/known_problems.hpp"

#include <algorithm>
#include <vector>

#include "detectors/detector.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

// No run can show that a host is well, so one that has slowed nothing for this long is taken to be.
constexpr int64_t kHostIsWellAfterMs = 2 * kDayMs;

// A little early, or a weekly job that starts a minute sooner would wait another week.
bool is_due_again(const KnownProblem& problem, int64_t repeat_after_ms, Timestamp now) {
  return now - problem.notified_at >= repeat_after_ms - repeat_after_ms / 14;
}

}  // namespace

void KnownProblems::restore(uint64_t key, const KnownProblem& problem) {
  problems_[key] = problem;
  by_subject_.emplace(problem.subject, key);
}

void KnownProblems::note_notified(uint64_t key, const Sighting& sighting, Timestamp now) {
  // Each failure is news.
  if (const Detector* detector = detector_for(sighting.kind); detector != nullptr && detector->always_notifies) return;
  forget(key);
  restore(key, {.notified_at = now,
                .subject = sighting.subject,
                .finding = sighting.finding,
                .severity = sighting.version.severity});
  note_seen(key, sighting, true);
}

void KnownProblems::note_seen(uint64_t key, const Sighting& sighting, bool is_in_alert) {
  const auto found = problems_.find(key);
  if (found == problems_.end()) return;
  KnownProblem& problem = found->second;
  if (is_in_alert || sighting.finding == problem.finding) {
    problem.lost_seconds = std::max(problem.lost_seconds, sighting.lost_seconds);
    problem.lost_core_seconds = std::max(problem.lost_core_seconds, sighting.lost_core_seconds);
  } else if (!sighting.notifies() && sighting.lost_core_seconds == 0 &&
             2 * sighting.lost_seconds < problem.lost_seconds) {
    return;  // mostly fixed, unlike a loss that has only dipped below `min_lost`
  }
  problem.seen_at = std::max(problem.seen_at, sighting.version.observed_at);
  changed_.insert(key);
}

void KnownProblems::note_clean_run(uint64_t subject, Timestamp started_at) {
  for (auto entry = by_subject_.lower_bound({subject, 0}); entry != by_subject_.end() && entry->first == subject;) {
    const uint64_t key = entry++->second;
    if (started_at > problems_.at(key).seen_at) forget(key);
  }
}

void KnownProblems::forget(uint64_t key) {
  const auto problem = problems_.extract(key);
  if (problem.empty()) return;
  by_subject_.erase({problem.mapped().subject, key});
  changed_.insert(key);
}

void KnownProblems::forget_old(int64_t repeat_after_ms, Timestamp now) {
  std::vector<uint64_t> old;
  for (const auto& [key, problem] : problems_) {
    if (is_due_again(problem, repeat_after_ms, now)) old.push_back(key);
  }
  for (const uint64_t key : old) forget(key);
}

bool KnownProblems::is_news(uint64_t key, const Sighting& sighting, int64_t repeat_after_ms, Timestamp now) const {
  const auto found = problems_.find(key);
  if (found == problems_.end()) return true;
  const KnownProblem& problem = found->second;
  // A stream keeps its finding, which comes again after clean batches.
  const bool is_back = sighting.finding == problem.finding ||
                       (problem.subject == 0 && sighting.version.observed_at - problem.seen_at > kHostIsWellAfterMs);
  return is_back || sighting.version.severity > problem.severity || has_doubled(key, sighting) ||
         is_due_again(problem, repeat_after_ms, now);
}

// By the cost that makes it notify.
bool KnownProblems::has_doubled(uint64_t key, const Sighting& sighting) const {
  const auto found = problems_.find(key);
  if (found == problems_.end()) return false;
  const KnownProblem& problem = found->second;
  if (sighting.notifies()) return sighting.lost_seconds > 0 && sighting.lost_seconds >= 2 * problem.lost_seconds;
  return problem.lost_core_seconds > 0 && sighting.lost_core_seconds >= 2 * problem.lost_core_seconds;
}

}  // namespace sparkwatch
