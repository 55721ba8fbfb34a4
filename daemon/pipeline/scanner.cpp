#include "pipeline/scanner.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "model/hash.hpp"
#include "remote/location.hpp"
#include "watcher/log_name.hpp"

namespace sparkwatch {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kFinishedFilesPerScan = 100;
constexpr int64_t kDormantFilesPerScan = 200;
constexpr size_t kMostLogsSeenPerScan = 25'000;  // in search of those
constexpr int kIntervalsBetweenRemoteRounds = 20;
constexpr size_t kMostErrorsNamed = 20;

// A large directory is scanned less often, to spend about 1% of a core on it and still find a new log within seconds.
SteadyTime::duration pause_after(SteadyTime::duration scan_time, std::chrono::milliseconds poll_interval) {
  return std::max<SteadyTime::duration>(
      {poll_interval, std::min<SteadyTime::duration>(100 * scan_time, 8s), 2 * scan_time});
}

// A remote one is listed at one request in each interval, but often enough to find a new log within 17 of them: it can
// be missed by one listing and be last in the next.
SteadyTime::duration remote_pause_after(SteadyTime::duration scan_time, int64_t requests,
                                        std::chrono::milliseconds interval) {
  return std::max<SteadyTime::duration>(
      {2 * interval, std::min<SteadyTime::duration>(requests * interval, 17 * interval - 2 * scan_time),
       scan_time / 4});
}

bool is_newer(const LogLocation& listed, const WatchedLog& known) {
  // Asks the source itself: `known.location.listed_files` is under the scheduler's lock.
  const Timestamp known_at = listed.listed_files ? known.surveyed_modified_at
                                                 : list_files(*known.location.source, known.location).modified_ms();
  return list_files(listed).modified_ms() > known_at;
}

}  // namespace

Scanner::Scanner(std::string directory, size_t index, Scheduler& scheduler)
    : directory_(std::move(directory)),
      index_(index),
      scheduler_(scheduler),
      source_(source_for(directory_, scheduler.context().analysis.stores)),
      discovery_(source_, directory_) {}

void Scanner::run() {
  std::set<std::string> known_errors;
  for (SteadyTime::duration pause{}; scheduler_.pause(pause);) {
    std::set<std::string> errors;
    bool good = false;
    const int64_t lists_before = source_->requests().lists;
    try {
      good = scan(errors);
    } catch (const std::exception& error) {
      errors.insert(directory_ + ": " + error.what());
    }
    if (!scheduler_.pause({})) return;
    size_t named = 0;
    for (const std::string& error : errors) {
      if (!known_errors.contains(error) && ++named <= kMostErrorsNamed) spdlog::error("{}; will keep trying", error);
    }
    if (errors.empty() && !known_errors.empty()) spdlog::info("{} is readable again", directory_);
    scheduler_.note_scan(index_, good, errors);
    known_errors = std::move(errors);
    const WatchOptions& watching = scheduler_.context().watching;
    const SteadyTime::duration scan_time = std::ranges::min(listing_times_);
    pause = source_->traits().is_remote
                ? remote_pause_after(scan_time, source_->requests().lists - lists_before, watching.remote_poll_interval)
                : pause_after(scan_time, watching.poll_interval);
  }
}

bool Scanner::scan(std::set<std::string>& errors) {
  const SteadyTime now = steady_now();
  if (!has_loaded_) load_known_logs(now);
  Listing listing = list(now, errors);
  if (listing.root_failed) return false;
  // A bucket has no folders, so a mistyped one gives no error.
  if (!has_reported_ && !listing.saw_any && errors.empty() && source_->traits().is_remote) {
    spdlog::warn("{} holds no event logs yet; if it should, check the path", directory_);
  }

  // A listing that failed must not read as "the logs are gone".
  const std::vector<std::string> removed = errors.empty() ? forget_missing(listing, now) : std::vector<std::string>();
  if (!has_reported_ || !listing.added.empty() || !removed.empty()) {
    scheduler_.context().registry.on_scan(directory_, listing.added, removed);
  }
  // A directory that has never had a log counts from when it was first seen empty.
  if (!listing.added.empty() || last_new_log_ == 0) last_new_log_ = wall_clock();
  if (errors.empty()) unlisted_folders_.clear();
  if (!listing.changes.empty()) unchanged_.clear();
  for (ListedLog& change : listing.changes) schedule_change(std::move(change), now);
  if (has_reported_) recheck(now);
  has_reported_ = true;
  return true;
}

void Scanner::load_known_logs(SteadyTime now) {
  for (KnownLog& known : scheduler_.context().registry.known_logs(directory_)) {
    last_new_log_ = std::max(last_new_log(), known.found_at);
    if (known.name.ends_with('/')) {
      unlisted_folders_.insert(std::move(known.name));
    } else {
      WatchedLog& log = entry_for(std::move(known.name), now);
      log.finished = known.finished;
      log.of_other_shard = known.of_other_shard;
    }
  }
  has_loaded_ = true;
}

Scanner::Listing Scanner::list(SteadyTime now, std::set<std::string>& errors) {
  const std::string& root = discovery_.root();
  Listing listing;
  std::string storage;
  size_t listed = 0;
  const auto on_log = [&](LogLocation location, uint64_t version) {
    listing.saw_any = true;
    const uint64_t fingerprint = stable_hash(location.path, version);
    if (listed < unchanged_.size() && unchanged_[listed].fingerprint == fingerprint) {
      unchanged_[listed++].log->listed_at = now;
      return;
    }
    const std::string_view name = log_name(root, location, storage);
    unchanged_.resize(listed);
    const auto known = logs_.find(name);
    if (known == logs_.end()) listing.added.emplace_back(name);
    if (known != logs_.end() && known->second.version == version && known->second.location.path == location.path) {
      known->second.listed_at = now;
      unchanged_.push_back({fingerprint, &known->second});
      ++listed;
    } else {
      std::string kept_name(name);
      listing.changes.push_back({std::move(kept_name), std::move(location), version});
    }
  };
  const SteadyTime start = steady_now();
  discovery_.scan(on_log, [&](const SourceError& error) {
    listing.root_failed |= error.path == root;
    errors.insert(error.what());
    if (has_reported_ || listing.root_failed || !error.path.starts_with(root)) return;
    listing.added.push_back(*unlisted_folders_.insert(std::string(relative_path(root, error.path)) + '/').first);
  });
  listing_times_ = {listing_times_.back(), steady_now() - start};
  std::ranges::sort(listing.added);
  listing.added.erase(std::unique(listing.added.begin(), listing.added.end()), listing.added.end());
  return listing;
}

// Returns the names for the registry to delete. A log that is still being read is not among them.
std::vector<std::string> Scanner::forget_missing(const Listing& listing, SteadyTime now) {
  std::vector<std::string> names(unlisted_folders_.begin(), unlisted_folders_.end());
  const std::chrono::milliseconds forget_after = scheduler_.context().watching.forget_after;
  // An empty directory may be a mount point that has lost its file system.
  if (!listing.saw_any || now - swept_at_ <= forget_after / 60) return names;
  swept_at_ = now;
  std::set<std::string_view> changed;
  for (const ListedLog& change : listing.changes) changed.insert(change.name);
  for (auto entry = logs_.begin(); entry != logs_.end();) {
    auto& [name, log] = *entry;
    if (now - log.listed_at <= forget_after || changed.contains(name) || !scheduler_.remove(log)) {
      ++entry;
      continue;
    }
    names.push_back(name);
    entry = logs_.erase(entry);
    unchanged_.clear();
    finished_.remaining = dormant_.remaining = {};
  }
  return names;
}

WatchedLog& Scanner::entry_for(std::string name, SteadyTime now) {
  const auto [entry, is_new] = logs_.try_emplace(std::move(name));
  if (is_new) entry->second = {.name = &entry->first, .directory = index_, .listed_at = now - 1ms};
  return entry->second;
}

void Scanner::schedule_change(ListedLog listed, SteadyTime now) {
  WatchedLog& log = entry_for(std::move(listed.name), now);
  // Two files share the name: a run that is overwriting an earlier one, or a rename done as a copy.
  if (log.listed_at == now && !is_newer(listed.location, log)) return;
  const LogLocation& location = listed.location;
  const bool urgent = has_reported_ || location.path.ends_with(".inprogress") ||
                      (location.listed_files && location.listed_files->in_progress);
  log.listed_at = now;
  log.version = listed.version;
  if (location.listed_files) log.surveyed_modified_at = location.listed_files->modified_ms();
  scheduler_.relocate(log, std::move(listed.location));
  scheduler_.check(log, urgent ? Scheduler::Urgency::now : Scheduler::Urgency::later);
}

// A listing does not show a file that was rewritten in place, or a dormant log that grows again. So each scan also
// checks some finished logs, in rotation: all of them in a small directory. A remote listing shows every change
// except the growth of a file whose size lags.
void Scanner::recheck(SteadyTime now) {
  const auto rotate = [&](Rotation& rotation, int64_t files_per_scan, bool dormant) {
    auto& [remaining, budget] = rotation;
    if (remaining.empty()) {
      for (auto& [name, log] : logs_) remaining.push_back(&log);
    }
    budget = std::min<int64_t>(budget, 0) + files_per_scan;
    for (size_t seen = 0; budget > 0 && seen++ < kMostLogsSeenPerScan && !remaining.empty(); remaining.pop_back()) {
      budget -= scheduler_.recheck(*remaining.back(), dormant);
    }
  };
  const SourceTraits traits = source_->traits();
  if (traits.is_remote) {
    const auto pause = kIntervalsBetweenRemoteRounds * scheduler_.context().watching.remote_poll_interval;
    if (!traits.open_files_lag || now - rechecked_at_ < pause) return;
    rechecked_at_ = now;
  } else {
    rotate(finished_, kFinishedFilesPerScan, false);
  }
  rotate(dormant_, kDormantFilesPerScan, true);
}

}  // namespace sparkwatch
