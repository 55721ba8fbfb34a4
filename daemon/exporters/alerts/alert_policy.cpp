#include "exporters/alerts/alert_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "model/hash.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMaxSupport = 32;
// Past this many, an alert that the rate cap holds back is only counted.
constexpr size_t kMaxRemembered = 2000;
constexpr int64_t kRememberCostsMs = 2 * kDayMs;

bool firing(const Alert& alert, Timestamp now) { return alert.notice.ends_at > now; }

Timestamp latest_support(const Alert& alert) {
  Timestamp latest = 0;
  for (const Support& support : alert.support) latest = std::max(latest, support.observed_at);
  return latest;
}

void hold(Alert& alert, Timestamp until) {
  alert.notice.ends_at = std::max(alert.notice.ends_at, until);
  alert.notice.ending = Notice::Ending::lapse;
}

// A silent stage's time was only an estimate.
void confirm_support(Alert& alert, const Sighting& sighting) {
  for (Support& support : alert.support) {
    if (support.finding != sighting.finding || support.silent_stage == 0) continue;
    support.silent_stage = 0;
    support.observed_at = sighting.version.observed_at;
  }
}

void describe(Alert& alert, const Sighting& sighting) {
  // After a downtime, logs are not read in the order in which they were written.
  if (sighting.version.observed_at >= latest_support(alert)) {
    alert.notice.annotations = sighting.annotations;
    alert.job = sighting.job;
  }
  if (!alert.notice.labels.contains("host")) return;
  std::set<uint64_t> runs;
  for (const Support& support : alert.support) runs.insert(support.run_key);
  alert.notice.annotations["applications"] =
      fmt::format("{}{}", runs.size(), alert.support.size() == kMaxSupport ? " or more" : "");
}

}  // namespace

void AlertPolicy::restore(uint64_t key, Alert alert) {
  for (const Support& support : alert.support) supported_[support.finding] = key;
  if (!alert.capped && !alert.kind.empty()) {
    starts_.at(static_cast<size_t>(alert.severity)).insert(alert.notice.starts_at);
  }
  alerts_[key] = std::move(alert);
}

// The order keeps an alert up when one finding takes another's place.
void AlertPolicy::update(const RunUpdate& update, Timestamp now) {
  std::vector<const Observation*> ordered;
  for (const Observation& observation : update.observations) ordered.push_back(&observation);
  std::ranges::stable_sort(ordered, {}, [&](const Observation* observation) {
    const Sighting& sighting = observation->sighting;
    return std::tuple(!sighting.notifies(), sighting.told_by != 0, !supported_.contains(sighting.finding),
                      -sighting.lost_seconds);
  });
  for (const Observation* observation : ordered) observe(*observation, now);
  for (const uint64_t finding : update.withdrawn) withdraw(finding, now);
  if (update.costs) add_costs(*update.costs, now);
  if (update.ended) end_run(*update.ended, now);
}

void AlertPolicy::observe(const Observation& observation, Timestamp now) {
  const auto& [sighting, previous, notified] = observation;
  if (has_notified(sighting.told_by)) return;
  const FindingVersion& version = sighting.version;
  // In a stream's later batch, or in a later review of a run that goes on.
  const bool again =
      previous && (sighting.about_run || version.unit != previous->unit) && version.observed_at > previous->observed_at;
  const uint64_t own_key = hash_of(sighting.labels);
  if (sighting.verdict != NotificationRule::Verdict::never) known_.note_seen(own_key, sighting, false);
  if (!sighting.notifies()) {
    // A better present does not make the past untrue, so its alert is left to lapse.
    if (notified && (!again || sighting.is_over)) withdraw(sighting.finding, now);
    return;
  }
  if (!notified && !supported_.contains(sighting.finding)) take_over_silent_stage(sighting);
  if (const auto held = supported_.find(sighting.finding); held != supported_.end()) {
    const uint64_t key = held->second;
    Alert& alert = alerts_.at(key);
    // It stays with its alert even if its cause has become clearer: that is not worth a second notification.
    if (version.severity <= alert.severity && again && firing(alert, now)) return raise(key, sighting, now);
    if (version.severity <= alert.severity && !again) {
      if (!sighting.provisional) confirm_support(alert, sighting);
      changes_.keys.insert(key);
      if (!alert.capped && key != own_key) known_.note_notified(own_key, sighting, alert.notice.starts_at);
      known_.note_seen(key, sighting, !alert.capped);
      if (!firing(alert, now)) return;
      describe(alert, sighting);
      return publish(key, alert);
    }
    if (key != own_key) withdraw(sighting.finding, now);
  }
  if (!notified || !previous || again || version.severity > previous->severity ||
      known_.has_doubled(own_key, sighting)) {
    raise(own_key, sighting, now);
  }
}

// Not so if it was a repeat that was kept quiet, or joined an alert that an earlier run had started.
bool AlertPolicy::has_notified(uint64_t finding) const {
  const auto held = supported_.find(finding);
  const auto known = held == supported_.end() ? known_.all().end() : known_.all().find(held->second);
  return known != known_.all().end() && known->second.finding == finding;
}

// What a silent stage proves to have is the same problem under another name.
void AlertPolicy::take_over_silent_stage(const Sighting& sighting) {
  if (sighting.stage == 0 || sighting.provisional) return;
  for (auto& [key, alert] : alerts_) {
    const auto silent = std::ranges::find(alert.support, sighting.stage, &Support::silent_stage);
    if (silent == alert.support.end() || alert.capped) continue;
    supported_.erase(std::exchange(silent->finding, sighting.finding));
    supported_[sighting.finding] = key;
    return;
  }
}

void AlertPolicy::withdraw(uint64_t finding, Timestamp now) {
  const auto held = supported_.extract(finding);
  if (held.empty()) return;
  Alert& alert = alerts_.at(held.mapped());
  std::erase_if(alert.support, [&](const Support& support) { return support.finding == finding; });
  changes_.keys.insert(held.mapped());
  if (!alert.support.empty()) return;
  known_.forget(held.mapped());  // it may be taken back before Alertmanager has told anyone
  retract(held.mapped(), alert, now);
}

void AlertPolicy::add_costs(const CostUpdate& update, Timestamp now) {
  if (!options_.rule.min_lost_core_hours) return;
  DailyCosts& costs = costs_[update.job_key];
  costs.updated_at = now;
  changes_.jobs.insert(update.job_key);
  for (const auto& [key, day] : costs.add(update.run_key, update.cost, options_.rule)) {
    const auto untold = update.untold.find(key);
    if (untold == update.untold.end()) continue;
    Sighting sighting = untold->second;
    sighting.lost_core_seconds = update.cost.lost_core_seconds.at(key);
    known_.note_seen(key, sighting, false);
    add_to_description(sighting, fmt::format("In one day: This lost {:.1f} core-hours, {} of the job's core time.",
                                             day.lost_core_seconds * kSecondMs / kHourMs,
                                             format_percent(day.lost_core_seconds / day.core_seconds)));
    const auto held = supported_.find(sighting.finding);
    if (held != supported_.end() && held->second != key) withdraw(sighting.finding, now);
    raise(key, sighting, now);
  }
}

// Only a whole run counts as clean, since one query says nothing of its siblings.
void AlertPolicy::end_run(const EndedRun& run, Timestamp now) {
  if (run.subjects.empty()) return;
  for (const uint64_t subject : run.subjects) known_.note_clean_run(subject, run.started_at);
  for (auto& [key, alert] : alerts_) {
    if (!run.subjects.contains(alert.subject) || run.started_at <= latest_support(alert)) continue;
    alert.cleared_at = std::max(alert.cleared_at, std::min(run.started_at, now));
    alert.period_ms = 0;
    changes_.keys.insert(key);
    if (!firing(alert, now)) continue;
    // Any sooner, and Alertmanager might not have told anyone.
    const Timestamp earliest = alert.notice.starts_at + options_.hold_ms;
    alert.notice.ends_at = std::min(alert.notice.ends_at, std::max(now, earliest));
    alert.notice.ending = Notice::Ending::clean_run;
    publish(key, alert);
  }
}

void AlertPolicy::forget_old(Timestamp now) {
  const Timestamp cutoff = now - std::max(options_.recurrence_window_ms, kHourMs);
  for (auto entry = alerts_.begin(); entry != alerts_.end();) {
    if (entry->second.notice.ends_at >= cutoff) {
      ++entry;
      continue;
    }
    clear_support(entry->second);
    changes_.keys.insert(entry->first);
    entry = alerts_.erase(entry);
  }
  known_.forget_old(options_.repeat_after_ms, now);
  std::erase_if(costs_, [&](const auto& job) {
    const bool is_old = job.second.updated_at < now - kRememberCostsMs;
    if (is_old) changes_.jobs.insert(job.first);
    return is_old;
  });
}

AlertPolicy::Changes AlertPolicy::take_changes() {
  changes_.known = known_.take_changes();
  return std::exchange(changes_, {});
}

// A problem that is back within hours of its alert is no repeat: it makes that alert a lasting one.
bool AlertPolicy::is_needless_repeat(uint64_t key, const Sighting& sighting, Timestamp now) const {
  const auto found = alerts_.find(key);
  const bool goes_on = found != alerts_.end() &&
                       (firing(found->second, now) ||
                        sighting.version.observed_at - found->second.observed_at <= options_.recurrence_window_ms);
  return !goes_on && !known_.is_news(key, sighting, options_.repeat_after_ms, now);
}

void AlertPolicy::raise(uint64_t key, const Sighting& sighting, Timestamp now) {
  if (is_needless_repeat(key, sighting, now)) return;
  const auto [entry, unknown] = alerts_.try_emplace(key);
  Alert& alert = entry->second;
  const bool held = firing(alert, now);
  const Severity severity = held ? std::max(alert.severity, sighting.version.severity) : sighting.version.severity;
  if (!held) clear_support(alert);
  if (!held || alert.capped || severity > alert.severity) {
    const bool capped = (!held || alert.capped) && !admit(severity, now);
    if (capped) summarise(sighting, !held, now);
    if (capped && unknown && alerts_.size() > kMaxRemembered) {
      alerts_.erase(entry);
      return;
    }
    start(key, alert, held ? alert.notice.labels : sighting.labels, severity, now);
    alert.capped = capped;
    alert.kind = sighting.kind;
    if (!held) alert.subject = sighting.subject;
    if (!capped) known_.note_notified(key, sighting, now);
  }
  known_.note_seen(key, sighting, !alert.capped);
  // A problem from before the latest clean run is told all the same, but is no reason to expect another.
  if (sighting.version.observed_at >= alert.cleared_at) note_recurrence(alert, sighting);
  add_support(key, alert, sighting);
  describe(alert, sighting);
  hold(alert, now + options_.hold_ms + alert.period_ms * 3 / 2);
  publish(key, alert);
}

void AlertPolicy::note_recurrence(Alert& alert, const Sighting& sighting) const {
  const int64_t within_run = sighting.about_run ? sighting.version.observed_at : sighting.version.unit;
  const uint64_t occurrence = stable_hash(std::to_string(within_run), sighting.run_key);
  const int64_t gap = sighting.version.observed_at - alert.observed_at;
  if (gap > options_.recurrence_window_ms) {
    alert.period_ms = 0;
  } else if (alert.occurrence != 0 && occurrence != alert.occurrence && -gap <= options_.recurrence_window_ms) {
    // The longest, so that a rerun by hand does not make the next scheduled run look overdue.
    alert.period_ms = std::max(alert.period_ms, std::abs(gap));
  }
  if (gap < 0) return;
  alert.occurrence = occurrence;
  alert.observed_at = sighting.version.observed_at;
}

void AlertPolicy::add_support(uint64_t key, Alert& alert, const Sighting& sighting) {
  std::erase_if(alert.support, [&](const Support& support) { return support.finding == sighting.finding; });
  if (alert.support.size() == kMaxSupport) {
    const auto oldest = std::ranges::min_element(alert.support, {}, &Support::observed_at);
    supported_.erase(oldest->finding);
    alert.support.erase(oldest);
  }
  alert.support.push_back(
      {sighting.finding, sighting.run_key, sighting.version.observed_at, sighting.provisional ? sighting.stage : 0});
  supported_[sighting.finding] = key;
}

void AlertPolicy::clear_support(Alert& alert) {
  for (const Support& support : std::exchange(alert.support, {})) supported_.erase(support.finding);
}

// Each severity has its own allowance, so that a flood of warnings cannot hold back a critical alert.
bool AlertPolicy::admit(Severity severity, Timestamp now) {
  auto& starts = starts_.at(static_cast<size_t>(severity));
  starts.erase(starts.begin(), starts.upper_bound(now - kHourMs));
  if (std::cmp_greater_equal(starts.size(), options_.max_new_per_hour)) return false;
  starts.insert(now);
  return true;
}

void AlertPolicy::summarise(const Sighting& sighting, bool another, Timestamp now) {
  const Labels labels{{"alertname", "SparkAlertsCapped"}};
  const uint64_t key = hash_of(labels);
  Alert& summary = alerts_[key];
  if (!firing(summary, now)) summary.stands_for = 0;
  if (!firing(summary, now) || sighting.version.severity > summary.severity) {
    start(key, summary, labels, sighting.version.severity, now);
  }
  if (another) ++capped_;
  if (another || summary.stands_for == 0) ++summary.stands_for;
  summary.notice.annotations = {
      {"summary", fmt::format("{} held back, past the limit of {} new alerts an hour",
                              counted(summary.stands_for, "Spark alert"), options_.max_new_per_hour)},
      {"description", fmt::format("Every finding is still recorded, at /api/v1/findings. The latest is in {}: {}",
                                  sighting.job.app_name(), sighting.annotations.at("summary"))}};
  if (const auto url = sighting.annotations.find("sparkwatch_url"); url != sighting.annotations.end()) {
    summary.notice.annotations[url->first] = url->second.substr(0, url->second.find('#')) + "#/findings?order=newest";
  }
  hold(summary, now + std::max(options_.hold_ms, kHourMs));
  publish(key, summary);
}

void AlertPolicy::start(uint64_t key, Alert& alert, Labels labels, Severity severity, Timestamp now) {
  // Severity is a label, so to Alertmanager a rise is another alert, which takes the place of this one.
  if (firing(alert, now)) retract(key, alert, now);
  labels["severity"] = name_of(severity);
  alert.notice.labels = std::move(labels);
  alert.notice.starts_at = now;
  alert.severity = severity;
}

void AlertPolicy::retract(uint64_t key, Alert& alert, Timestamp now) {
  alert.notice.ends_at = std::min(alert.notice.ends_at, now);
  alert.notice.ending = Notice::Ending::retracted;
  publish(key, alert);
}

void AlertPolicy::publish(uint64_t key, const Alert& alert) {
  changes_.keys.insert(key);
  if (!alert.capped) changes_.notices.push_back(alert.notice);
}

}  // namespace sparkwatch
