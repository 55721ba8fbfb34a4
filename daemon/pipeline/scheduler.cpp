#include "pipeline/scheduler.hpp"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace sparkwatch {
namespace {

using namespace std::chrono_literals;

constexpr auto kStuckAfter = 250ms;
constexpr size_t kMostWorkers = 256;
// A commit costs more than reading a small log does, so in a backlog many logs share one.
constexpr size_t kMostInACommit = 100;
constexpr auto kLongestWaitToCommit = 50ms;
constexpr uint8_t kMostFailuresCounted = 8;
constexpr int64_t kMostUnreadableLogsNamed = 20;

// A wrong group or policy makes every log unreadable, and trying them all must not take a core or run up a bill.
std::chrono::milliseconds pause_after_failure(const WatchedLog& log, int64_t unreadable_logs,
                                              const WatchOptions& watching) {
  using std::chrono::milliseconds;
  if (!log.location.source->traits().is_remote) {
    return std::max<milliseconds>(std::min<milliseconds>(250ms * (1 << log.failures), 8s), 2ms * unreadable_logs);
  }
  const auto longest = std::max<milliseconds>(10 * watching.remote_poll_interval, 500ms * unreadable_logs);
  return std::min<milliseconds>(250ms * (1 << (2 * log.failures)), longest);
}

// Thousands of live logs are each polled less often, since a poll takes some system calls even if nothing has changed.
// Polls are due in groups, so that a worker wakes once for many.
SteadyTime next_poll_time(SteadyTime changed_at, int64_t live_logs, const WatchOptions& watching) {
  constexpr auto kTimeForEachLog = 200us;
  constexpr int kGroupsInAnInterval = 8;
  const SteadyTime now = steady_now();
  const SteadyTime::duration interval = watching.poll_interval;
  const SteadyTime due =
      now + std::max<SteadyTime::duration>(interval * (now - changed_at > 1min ? 2 : 1), live_logs * kTimeForEachLog);
  return due - due.time_since_epoch() % std::max<SteadyTime::duration>(interval / kGroupsInAnInterval, 1us);
}

}  // namespace

Scheduler::Scheduler(const std::vector<std::string>& directories, Follower::Context context)
    : context_(context), cores_(std::clamp(std::thread::hardware_concurrency(), 2U, 4U)) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& path : directories) status_.directories.push_back({.path = path});
  ++workers_;
  start_thread([this] { work(); });
}

void Scheduler::spawn(std::function<void()> body) {
  const std::scoped_lock lock(mutex_);
  start_thread(std::move(body));
}

void Scheduler::start_thread(std::function<void()> body) {
  threads_.emplace_back([this, run = std::move(body)] {
    run();
    const std::scoped_lock lock(mutex_);
    --running_threads_;
    stop_changed_.notify_all();
  });
  ++running_threads_;
}

bool Scheduler::pause(SteadyTime::duration time) {
  std::unique_lock lock(mutex_);
  return !stop_changed_.wait_for(lock, time, [&] { return stopping_; });
}

bool Scheduler::stop(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  work_changed_.notify_all();
  stop_changed_.notify_all();
  if (!stop_changed_.wait_for(lock, timeout, [&] { return running_threads_ == 0; })) return false;
  threads_.clear();
  return true;
}

size_t Scheduler::running_slices(SteadyTime now) const {
  return static_cast<size_t>(std::distance(slice_starts_.lower_bound(now - kStuckAfter), slice_starts_.end()));
}

void Scheduler::work() {
  // On Linux this is the thread's own priority. A catch-up then yields to a scrape or a page.
  constexpr int kNiceness = 5;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + kNiceness);
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const SteadyTime now = steady_now();
    if (!ended_.empty() && (ended_.size() >= kMostInACommit || now >= ended_due_at_ || !queue_.has_backlog())) {
      commit_ends(lock, std::exchange(ended_, {}));
    } else if (running_slices(now) >= cores_) {
      work_changed_.wait_for(lock, kStuckAfter);
    } else if (const std::optional<ReadQueue::Ticket> ticket = queue_.take(now)) {
      run_slice(lock, *ticket);
    } else {
      const SteadyTime next_poll = queue_.next_poll().value_or(now + 1h);
      work_changed_.wait_until(lock, ended_.empty() ? next_poll : std::min(next_poll, ended_due_at_));
    }
  }
}

void Scheduler::run_slice(std::unique_lock<std::mutex>& lock, const ReadQueue::Ticket& ticket) {
  WatchedLog& log = *ticket.log;
  const auto start = slice_starts_.insert(steady_now());
  // One worker always stands by, in case this slice hangs.
  if (slice_starts_.size() == workers_ && workers_ < kMostWorkers) {
    ++workers_;
    start_thread([this] { work(); });
  }
  const size_t running = std::min(running_slices(*start), cores_);
  if (queue_.has_backlog() && running < cores_) work_changed_.notify_one();
  const Follower::Request request{
      .log = log.location,
      .finished = log.finished,
      .may_begin_old_log = ticket.may_begin_old_log,
      .may_begin_large_log = ticket.may_begin_large_log,
      .helpers = static_cast<unsigned>(queue_.has_backlog() ? 0 : cores_ - running),
      .scanned_at = scanned_at_.contains(log.directory) ? scanned_at_[log.directory] : SteadyTime()};
  LogKey key{status_.directories[log.directory].path, *log.name};
  lock.unlock();
  Turn turn{.log = &log, .location = request.log};
  try {
    if (!log.follower) log.follower = std::make_unique<Follower>(context_, std::move(key));
    turn.slice = log.follower->run_slice(request);
    if (turn.slice.next == Slice::Next::nothing || turn.slice.next == Slice::Next::backlog) log.follower.reset();
  } catch (const SourceError& error) {
    turn.failure = error.what();
  } catch (const std::exception& error) {
    turn.failure = request.log.path + ": " + error.what();
  }
  lock.lock();
  queue_.charge(ticket.lane, std::min<SteadyTime::duration>(steady_now() - *start, kStuckAfter));
  slice_starts_.erase(start);
  if (turn.slice.next != Slice::Next::commit) return end_turn(turn);
  // One that has failed goes alone, or it could take others with it each time.
  if (log.commit_has_failed) return commit_ends(lock, {std::move(turn)});
  ended_.push_back(std::move(turn));
  if (ended_.size() > 1) return;
  ended_due_at_ = steady_now() + kLongestWaitToCommit;
  if (queue_.has_backlog()) work_changed_.notify_all();  // in case this worker's next slice hangs
}

void Scheduler::commit_ends(std::unique_lock<std::mutex>& lock, std::vector<Turn> turns) {
  lock.unlock();
  try {
    context_.registry.commit_together([&] {
      for (const Turn& turn : turns) turn.log->follower->commit_end(turn.slice);
    });
  } catch (const std::exception& error) {
    for (Turn& turn : turns) turn.failure = turn.location.path + ": " + error.what();
  }
  for (const Turn& turn : turns) turn.log->follower.reset();
  lock.lock();
  for (const Turn& turn : turns) {
    turn.log->commit_has_failed = turn.failure.has_value();
    end_turn(turn);
  }
}

void Scheduler::end_turn(const Turn& turn) {
  if (stopping_) return;
  WatchedLog& log = *turn.log;
  const std::optional<SteadyTime> next_poll = queue_.next_poll();
  if (turn.failure) {
    after_failure(log, *turn.failure);
  } else {
    after_slice(log, turn.slice);
  }
  // Another file took the name during the slice, which therefore judged the old one.
  const bool moved = log.location.path != turn.location.path || log.location.listed_files != turn.location.listed_files;
  if (!log.scheduled && moved) enqueue(log, Urgency::now);
  if (!log.scheduled) log.location.listed_files.reset();
  if (queue_.next_poll() != next_poll) work_changed_.notify_all();
}

void Scheduler::after_slice(WatchedLog& log, const Slice& slice) {
  if (log.failures > 0) spdlog::info("{} is readable again", log.location.path);
  if (!slice.not_a_log.empty() && !std::exchange(log.warned_not_a_log, true)) {
    spdlog::warn("{}: {}", log.location.path, slice.not_a_log);
  }
  log.failures = 0;
  if (slice.of_other_shard || slice.finished != log.finished) log.of_other_shard = slice.of_other_shard;
  log.finished = slice.finished;
  log.files_checked = slice.files_checked;
  status_.read_bytes += slice.read_bytes;
  switch (slice.next) {
    case Slice::Next::backlog:
      set_state(log, LogState::waiting, slice.bytes_behind);
      return queue_.backlog(log, slice.changed_at);
    case Slice::Next::read_more:
      set_state(log, LogState::waiting, slice.bytes_behind);
      return queue_.read_more(log);
    case Slice::Next::wait_for_memory:
      set_state(log, LogState::waiting, slice.bytes_behind);
      return queue_.poll_at(log, steady_now() + context_.watching.poll_interval);
    case Slice::Next::poll:
      set_state(log, LogState::live, slice.bytes_behind);
      return queue_.poll_at(log, next_poll_time(slice.changed_at, status_.live_logs, context_.watching));
    case Slice::Next::commit:
    case Slice::Next::nothing:
      set_state(log, LogState::finished, 0);
      log.scheduled = false;
  }
}

void Scheduler::after_failure(WatchedLog& log, const std::string& message) {
  if (log.failures == 0 && status_.unreadable_logs < kMostUnreadableLogsNamed) {
    spdlog::error("{}; trying again until it can be read", message);
  } else if (log.failures == 0 && status_.unreadable_logs == kMostUnreadableLogsNamed) {
    spdlog::error("more logs cannot be read; sparkwatch_logs counts them");
  }
  log.failures = std::min<uint8_t>(log.failures + 1, kMostFailuresCounted);
  ++status_.directories[log.directory].source_errors;
  set_state(log, LogState::unreadable, log.bytes_behind);
  queue_.poll_at(log, steady_now() + pause_after_failure(log, status_.unreadable_logs, context_.watching));
}

int64_t& Scheduler::count_of(LogState state) {
  if (state == LogState::finished) return status_.finished_logs;
  if (state == LogState::waiting) return status_.waiting_logs;
  return state == LogState::live ? status_.live_logs : status_.unreadable_logs;
}

void Scheduler::set_state(WatchedLog& log, LogState state, int64_t bytes_behind) {
  if (state == LogState::finished && log.of_other_shard) state = LogState::unseen;
  if (log.state != LogState::unseen) --count_of(log.state);
  if (state != LogState::unseen) ++count_of(state);
  log.state = state;
  status_.bytes_behind += bytes_behind - log.bytes_behind;
  log.bytes_behind = bytes_behind;
}

void Scheduler::enqueue(WatchedLog& log, Urgency urgency) {
  if (log.scheduled || !log.location.source) return;
  log.scheduled = true;
  set_state(log, log.finished ? LogState::finished : LogState::waiting, 0);
  queue_.check(log, urgency == Urgency::now);
  work_changed_.notify_one();
}

void Scheduler::relocate(WatchedLog& log, LogLocation location) {
  const std::scoped_lock lock(mutex_);
  log.location = std::move(location);
}

void Scheduler::check(WatchedLog& log, Urgency urgency) {
  const std::scoped_lock lock(mutex_);
  enqueue(log, urgency);
}

int64_t Scheduler::recheck(WatchedLog& log, bool dormant) {
  const std::scoped_lock lock(mutex_);
  if (log.scheduled || dormant != (!log.finished || is_dormant(*log.finished))) return 0;
  enqueue(log, Urgency::later);
  return std::max<int64_t>(log.files_checked, 1);
}

bool Scheduler::remove(WatchedLog& log) {
  const std::scoped_lock lock(mutex_);
  if (!log.scheduled && log.state != LogState::unseen) --count_of(log.state);
  return !log.scheduled;
}

void Scheduler::note_scan(size_t directory, bool good, const std::set<std::string>& errors) {
  const std::scoped_lock lock(mutex_);
  if (good) status_.directories[directory].last_good_poll = wall_clock();
  status_.directories[directory].source_errors += std::ssize(errors);
  status_.directories[directory].problem = errors.empty() ? "" : *errors.begin();
  scanned_at_[directory] = good ? steady_now() : scanned_at_[directory];
  status_.ready = scanned_at_.size() == status_.directories.size();
}

WatchStatus Scheduler::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

}  // namespace sparkwatch
