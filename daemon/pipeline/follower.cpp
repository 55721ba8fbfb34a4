#include "pipeline/follower.hpp"

#include <algorithm>
#include <utility>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kDormantBit = 1;
// In place of a signature, so that another shard's log is not opened again each time that it grows.
constexpr uint64_t kWhileInProgress = 2;
constexpr int64_t kSliceBytes = 16 * kMiB;
constexpr auto kRecent = 10min;
// How long a missing part, or the missing end of one, is put down to a copy that is under way.
constexpr auto kWaitForCopy = 1min;
// How long a failed attempt waits for the log of the next one.
constexpr auto kWaitForRetry = 2min;

const Timestamp kWallClockAtStart = wall_clock();
const SteadyTime kSteadyClockAtStart = steady_now();

// When a date was, on the steady clock. If the wall clock has stepped since start-up, the date may be from either side
// of the step, so this takes the smaller age: too large a one would make a live log seem silent or idle.
SteadyTime steady_time_of(Timestamp date, SteadyTime now) {
  constexpr int64_t kOldestMs = std::chrono::years(50) / 1ms;  // or nanoseconds could overflow
  const Timestamp today = std::min(wall_clock(), kWallClockAtStart + (now - kSteadyClockAtStart) / 1ms);
  return now - 1ms * (today - std::clamp(date, today - kOldestMs, today));
}

// Databricks and EMR Serverless upload now and then, so their silence says nothing of the job.
bool is_written_directly(const LogLocation& log, const LogFiles& files) {
  return files.in_progress && log.source->traits().shows_flushes && log.path.find("/sparklogs/") == std::string::npos;
}

bool was_finished_as(std::optional<uint64_t> finished, const LogFiles& files) {
  if (finished == kWhileInProgress) return files.in_progress;
  return finished && (*finished | kDormantBit) == (files.signature() | kDormantBit);
}

}  // namespace

bool is_dormant(uint64_t finished) { return (finished & kDormantBit) != 0; }

Slice Follower::run_slice(const Request& request) {
  if (dropped_for_memory_ && !memory_.try_become_unlimited()) return *dropped_for_memory_;
  dropped_for_memory_.reset();
  const SteadyTime now = steady_now();
  memory_.set_waiting_for_source(true);  // until a read returns
  std::optional<LogFiles> files = current_files(request, now);
  if (!files) {
    return {
        .next = Slice::Next::poll, .bytes_behind = analysis_->reader().stored_bytes_left(), .changed_at = changed_at_};
  }
  try {
    const size_t parts = request.log.source->traits().is_remote ? 0 : files->parts.size();
    Slice slice = follow(request, std::move(*files), now);
    slice.files_checked = static_cast<uint32_t>(parts);
    return slice;
  } catch (const SourceError&) {
    // A file that was renamed since the listing is no fault.
    if (!request.log.listed_files || !std::exchange(trusts_listing_, false)) throw;
    return {.next = Slice::Next::read_more, .finished = request.finished};
  }
}

// Empty if the log is being followed, and it is too soon to ask again.
std::optional<LogFiles> Follower::current_files(const Request& request, SteadyTime now) {
  const LogLocation& log = request.log;
  if (analysis_ && log.source->traits().is_remote) {
    const LogReader& reader = analysis_->reader();
    if (!caught_up_) return reader.files();
    const bool waits_for_files = reader.is_held_up() || replaced_at_.has_value();
    const bool idle = !waits_for_files && is_idle(now);
    const RemotePolling::Facts facts{reader.files(), changed_at_, waits_for_files ? SteadyTime() : request.scanned_at};
    if (!idle && !polling_.is_due(log, facts, now)) return std::nullopt;
  }
  // A listing can be older than the poll that finished the log, so it is not enough to have the log read again.
  const bool listing_will_do = log.listed_files && trusts_listing_ && !analysis_ &&
                               (!request.finished || was_finished_as(request.finished, *log.listed_files));
  LogFiles files = listing_will_do ? *log.listed_files : list_files(*log.source, log);
  polling_.note_poll(log, now);  // one that failed is still due
  return files;
}

Slice Follower::follow(const Request& request, LogFiles files, SteadyTime now) {
  const uint64_t signature = files.signature() & ~kDormantBit;
  const bool has_date = !files.parts.empty() || files.marked_ns != 0;
  const SteadyTime modified_at = has_date ? steady_time_of(files.modified_ms(), now) : now;
  Slice slice{.finished = request.finished, .changed_at = modified_at};
  if (!analysis_) {
    if (!files.exists || was_finished_as(request.finished, files)) return slice;
    const bool is_large = files.size() > kSliceBytes / 32;  // when it is unpacked
    if ((now - modified_at > kRecent && !request.may_begin_old_log) || (is_large && !request.may_begin_large_log)) {
      return {.next = Slice::Next::backlog, .bytes_behind = files.size(), .changed_at = modified_at};
    }
  }
  try {
    if (!files.exists) {
      finish(slice, signature | kDormantBit);
      return slice;
    }
    const bool changed = !analysis_ || signature != signature_;
    if (analysis_ && !analysis_->reader().refresh(files)) {
      // Databricks can deliver the new `eventlog` before the file that the old one was rolled into.
      if (!replaced_at_) replaced_at_ = now;
      const bool may_be_rolling_over = request.log.layout == Layout::databricks && now - *replaced_at_ < kRecent;
      if (may_be_rolling_over) return {.next = Slice::Next::poll, .changed_at = modified_at};
      drop_reading();
    }
    replaced_at_.reset();
    if (changed) changed_at_ = analysis_ ? now : modified_at;
    signature_ = signature;
    if (!analysis_) {
      receiver_ = context_.registry.open(key_);
      analysis_ = std::make_unique<LogAnalysis>(request.log, context_.analysis, *receiver_);
      has_stale_time_ = files.in_progress && request.log.source->traits().open_files_lag;
      analysis_->reader().refresh(std::move(files));
      caught_up_ = false;
      is_first_slice_ = true;
      was_given_up_ = request.finished && is_dormant(*request.finished);
    }
    if (changed) receiver_->on_files(analysis_->reader().files());
    is_written_directly_ = is_written_directly(request.log, analysis_->reader().files());
    return read(changed, request.helpers, now);
  } catch (const NotALog& error) {
    slice.not_a_log = error.what();
    slice.finished = signature;
    const std::unique_ptr<FollowReceiver> receiver = std::move(receiver_);
    drop_reading();
    receiver->commit({}, {}, signature);
    return slice;
  } catch (const OtherShardsLog&) {
    slice.finished = analysis_->reader().files().in_progress ? kWhileInProgress : signature;
    slice.of_other_shard = true;
    const std::unique_ptr<FollowReceiver> receiver = std::move(receiver_);
    drop_reading();
    receiver->pass_over(*slice.finished);
    return slice;
  } catch (...) {
    drop_reading();
    throw;
  }
}

Slice Follower::read(bool changed, unsigned helpers, SteadyTime now) {
  LogReader& reader = analysis_->reader();
  const bool idle = !has_stale_time_ && is_idle(now);
  Slice slice{.next = Slice::Next::poll, .changed_at = changed_at_};
  bool has_news = false;
  bool needs_memory = false;
  if (changed || !caught_up_ || reader.is_held_up() || idle) {
    const bool waited = held_up_since_ && now - std::min(*held_up_since_, changed_at_) >= kWaitForCopy;
    const GapPolicy gap_policy = idle ? GapPolicy::finish : waited ? GapPolicy::skip : GapPolicy::wait;
    const ReadProgress progress =
        analysis_->advance({.bytes = kSliceBytes, .gap_policy = gap_policy, .helpers = helpers, .memory = &memory_});
    // So little is lost by starting again that any number of new logs can wait, and hold nothing meanwhile.
    if (std::exchange(is_first_slice_, false) && progress.needs_memory) {
      dropped_for_memory_ = {.next = Slice::Next::wait_for_memory, .bytes_behind = reader.files().size()};
      drop_reading();
      return *dropped_for_memory_;
    }
    needs_memory = progress.needs_memory && progress.bytes == 0;
    caught_up_ = progress.caught_up;
    slice.read_bytes = progress.bytes;
    has_news = progress.bytes > 0;
    if (has_stale_time_ && caught_up_) {
      changed_at_ = std::max(changed_at_, steady_time_of(analysis_->run().latest_event_at, now));
      has_stale_time_ = false;
    }
    if (!held_up_since_ || has_news) held_up_since_ = now;
    if (!caught_up_ || !reader.is_held_up()) held_up_since_.reset();
    if (caught_up_) reader.rest();
  }
  slice.bytes_behind = reader.stored_bytes_left();
  if (!caught_up_) {
    slice.next = needs_memory ? Slice::Next::wait_for_memory : Slice::Next::read_more;
  } else if (!reader.is_held_up()) {
    if (is_over(idle, now)) {
      finish(slice, analysis_->run().has_ended() ? signature_ : signature_ | kDormantBit,
             is_written_directly_ ? std::optional((now - changed_at_) / 1ms) : std::nullopt);
      return slice;
    }
    // It has grown after all, so take back what its silence was thought to mean.
    if (std::exchange(was_given_up_, false)) {
      analysis_->review_run();
      has_news = true;
    }
    if (now - silence_reviewed_at_ >= 1s && is_written_directly_) {
      silence_reviewed_at_ = now;
      has_news |= analysis_->review_silence((now - changed_at_) / 1ms);
    }
  }
  // What a live log holds is what its job is running, and no other log can wait for that to end.
  if (caught_up_) memory_.shrink_to(0);
  if (has_news) receiver_->commit(analysis_->run(), reader.position(), std::nullopt);
  if (caught_up_ && analysis_->run().status == Status::running && now - open_run_told_at_ >= 1s) {
    open_run_told_at_ = now;
    // A silence that will prove the driver lost is told as that, and not first as an overrun.
    const bool silence_counts =
        !reader.is_held_up() && is_written_directly_ && analysis_->judge_driver(kDayMs) != DriverSilence::proof;
    receiver_->on_open_run(analysis_->open_run(silence_counts ? (now - changed_at_) / 1ms : 0));
  }
  return slice;
}

// A log stays open while its tasks, or its job's earlier runs, are known to be slow enough to explain its silence.
bool Follower::is_idle(SteadyTime now) {
  const auto silence = now - changed_at_;
  if (silence < context_.watching.idle_timeout) return false;
  if (!is_written_directly_ || !caught_up_) return true;
  const DriverSilence verdict = analysis_->judge_driver(silence / 1ms);
  const bool is_on_time = analysis_->run().latest_event_at + silence / 1ms < receiver_->on_time_until();
  return verdict != DriverSilence::expected && !(verdict == DriverSilence::unexplained && is_on_time);
}

bool Follower::is_over(bool idle, SteadyTime now) {
  const auto silence = now - changed_at_;
  const Run& run = analysis_->run();
  if (!run.has_ended()) {
    if (idle) return is_idle(now);  // which needs the log to have been read
    return is_written_directly_ && now - silence_reviewed_at_ >= 1s &&
           analysis_->judge_driver(silence / 1ms) == DriverSilence::proof;
  }
  const bool is_renamed = !analysis_->reader().files().in_progress;
  if (idle || !analysis_->has_failed()) return idle || is_renamed;
  // A failure must not wait an hour for a driver that was killed before it could rename its log.
  return silence >= kWaitForRetry || (is_renamed && !run.attempt);
}

void Follower::finish(Slice& slice, uint64_t signature, std::optional<int64_t> silent_ms) {
  const Run& run = analysis_->run();
  const bool may_be_retried = run.attempt && (!run.has_ended() || analysis_->has_failed());
  analysis_->close(
      {.gives_up = true, .silent_ms = silent_ms, .was_retried = may_be_retried && receiver_->has_later_attempt(run)});
  slice.finished = signature;
  slice.bytes_behind = 0;
  // The attempt before it is likely to be read next, and must find it stored.
  const bool can_wait = run.attempt.value_or("1") == "1";
  if (!can_wait) commit_end(slice);
  slice.next = can_wait ? Slice::Next::commit : Slice::Next::nothing;
}

void Follower::commit_end(const Slice& slice) {
  receiver_->commit(analysis_->run(), analysis_->reader().position(), slice.finished);
}

void Follower::drop_reading() {
  analysis_.reset();
  receiver_.reset();
  memory_.shrink_to(0);
}

}  // namespace sparkwatch
