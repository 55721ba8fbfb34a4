#include "pipeline/follower.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr uint64_t kDormantBit = 1;
constexpr int64_t kTurnBytes = 16 * kMiB;
constexpr int64_t kRecentMs = 10 * kMinuteMs;
// How long a missing part, or the missing end of one, is put down to a copy that is under way.
constexpr int64_t kCopyPatienceMs = kMinuteMs;

// Databricks and EMR Serverless upload now and then, so their silence says nothing of the job.
bool is_written_directly(const LogLocation& log, const LogFiles& files) {
  return files.in_progress && log.source->traits().shows_flushes && log.path.find("/sparklogs/") == std::string::npos;
}

bool was_finished_as(std::optional<uint64_t> finished, const LogFiles& files) {
  return finished && (*finished | kDormantBit) == (files.signature() | kDormantBit);
}

}  // namespace

bool is_dormant(uint64_t finished) { return (finished & kDormantBit) != 0; }

Turn Follower::take_turn(const Request& request) {
  const Timestamp now = wall_clock();
  std::optional<LogFiles> files = look(request, now);
  if (!files) {
    return {
        .next = Turn::Next::poll, .bytes_behind = analysis_->reader().stored_bytes_left(), .modified_at = changed_at_};
  }
  try {
    return follow(request, std::move(*files), now);
  } catch (const SourceError&) {
    // A file that was renamed since the survey is no fault.
    if (!request.log.surveyed || !std::exchange(trusts_survey_, false)) throw;
    return {.next = Turn::Next::read_on, .finished = request.finished};
  }
}

// Empty if the log is being followed, and it is too soon to ask again.
std::optional<LogFiles> Follower::look(const Request& request, Timestamp now) {
  const LogLocation& log = request.log;
  if (analysis_ && log.source->traits().is_remote) {
    const LogReader& reader = analysis_->reader();
    if (!caught_up_) return reader.files();
    const bool waits_for_files = reader.is_held_up() || replaced_at_ != 0;
    const bool idle = !waits_for_files && now - changed_at_ >= context_.watching.idle_timeout.count();
    const Lookout::Facts facts{reader.files(), changed_at_, waits_for_files ? 0 : request.scanned_at};
    if (!idle && !lookout_.is_due(log, facts, now)) return std::nullopt;
  }
  // A survey can be older than the look that finished the log, so it is not enough to have the log read again.
  const bool survey_will_do = log.surveyed && trusts_survey_ && !analysis_ &&
                              (!request.finished || was_finished_as(request.finished, *log.surveyed));
  LogFiles files = survey_will_do ? *log.surveyed : list_files(*log.source, log);
  lookout_.note_look(log, now);  // one that failed is still due
  return files;
}

Turn Follower::follow(const Request& request, LogFiles files, Timestamp now) {
  const uint64_t signature = files.signature() & ~kDormantBit;
  const Timestamp modified_at = files.parts.empty() && files.marked_ns == 0 ? now : std::min(files.modified_ms(), now);
  Turn turn{.finished = request.finished, .modified_at = modified_at};
  if (!analysis_) {
    if (!files.exists || was_finished_as(request.finished, files)) return turn;
    if (now - modified_at > kRecentMs && !request.may_begin_old_log) {
      return {.next = Turn::Next::wait_in_line, .bytes_behind = files.size(), .modified_at = modified_at};
    }
  }
  try {
    if (!files.exists) {
      finish(turn, signature | kDormantBit);
      return turn;
    }
    const bool changed = !analysis_ || signature != signature_;
    if (analysis_ && !analysis_->reader().refresh(files)) {
      // Databricks can deliver the new `eventlog` before the file that the old one was rolled into.
      if (replaced_at_ == 0) replaced_at_ = now;
      const bool may_be_rolling_over = request.log.layout == Layout::databricks && now - replaced_at_ < kRecentMs;
      if (may_be_rolling_over) return {.next = Turn::Next::poll, .modified_at = modified_at};
      drop_reading();
    }
    replaced_at_ = 0;
    if (changed) changed_at_ = analysis_ ? now : modified_at;
    signature_ = signature;
    if (!analysis_) {
      receiver_ = context_.registry.open(key_);
      analysis_ = std::make_unique<LogAnalysis>(request.log, context_.analysis, *receiver_);
      has_stale_time_ = files.in_progress && request.log.source->traits().open_files_lag;
      analysis_->reader().refresh(std::move(files));
      caught_up_ = false;
    }
    return read(request, changed, now);
  } catch (const NotALog& error) {
    spdlog::warn("{}: {}", request.log.path, error.what());
    turn.finished = signature;
    const std::unique_ptr<FollowReceiver> receiver = std::move(receiver_);
    drop_reading();
    receiver->commit({}, {}, signature);
    return turn;
  } catch (...) {
    drop_reading();
    throw;
  }
}

Turn Follower::read(const Request& request, bool changed, Timestamp now) {
  LogReader& reader = analysis_->reader();
  const bool idle = !has_stale_time_ && now - changed_at_ >= context_.watching.idle_timeout.count();
  Turn turn{.next = Turn::Next::poll, .modified_at = changed_at_};
  bool has_news = false;
  if (changed || !caught_up_ || reader.is_held_up() || idle) {
    const bool waited = held_up_since_ != 0 && now - std::min(held_up_since_, changed_at_) >= kCopyPatienceMs;
    const Patience patience = idle ? Patience::finish : waited ? Patience::skip_gaps : Patience::wait;
    const Stretch stretch = analysis_->advance(kTurnBytes, patience, request.helpers);
    caught_up_ = stretch.caught_up;
    turn.read_bytes = stretch.bytes;
    has_news = stretch.bytes > 0;
    if (has_stale_time_ && caught_up_) {
      changed_at_ = std::min(std::max(changed_at_, analysis_->run().latest_event_at), now);
      has_stale_time_ = false;
    }
    const bool held_up = caught_up_ && reader.is_held_up();
    held_up_since_ = !held_up ? 0 : held_up_since_ == 0 || has_news ? now : held_up_since_;
    if (caught_up_) reader.rest();
  }
  turn.bytes_behind = reader.stored_bytes_left();
  if (!caught_up_) {
    turn.next = Turn::Next::read_on;
  } else if (!reader.is_held_up()) {
    const bool ended = analysis_->run().status != Status::running;
    if (idle || (ended && !reader.files().in_progress)) {
      finish(turn, ended ? signature_ : signature_ | kDormantBit);
      return turn;
    }
    if (now - silence_reviewed_at_ >= kSecondMs && is_written_directly(request.log, reader.files())) {
      silence_reviewed_at_ = now;
      has_news |= analysis_->review_silence(now - changed_at_);
    }
  }
  if (has_news) receiver_->commit(analysis_->run(), reader.position(), std::nullopt);
  return turn;
}

void Follower::finish(Turn& turn, uint64_t signature) {
  analysis_->close();
  receiver_->commit(analysis_->run(), analysis_->reader().position(), signature);
  drop_reading();
  turn.next = Turn::Next::nothing;
  turn.finished = signature;
  turn.bytes_behind = 0;
}

void Follower::drop_reading() {
  analysis_.reset();
  receiver_.reset();
}

}  // namespace sparkwatch
