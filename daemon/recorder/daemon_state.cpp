#include "recorder/daemon_state.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>

#include "pipeline/clock.hpp"
#include "store/log_table.hpp"
#include "store/retention.hpp"
#include "store/run_marks.hpp"

namespace sparkwatch {
namespace {

constexpr std::chrono::milliseconds kTidyFor{100};
constexpr int64_t kRememberUnwatchedMs = 30 * kDayMs;

}  // namespace

DaemonState::DaemonState(const std::string& database_path, std::shared_ptr<const DaemonSettings> settings)
    : database_path_(database_path), database_(database_path) {
  AlertRows stored;
  database_.transact([&] {
    stored = load_alerts(database_);
    run_index_ = std::make_unique<RunIndex>(database_);
    RunIndex::track_changes(database_);
  });
  try {
    alerts_ = std::make_unique<AlertDispatcher>(stored, [this] { try_transact([](Database&) {}); });
  } catch (const std::exception&) {
    throw state_damage(database_path, "an alert cannot be read");
  }
  configure(std::move(settings));
}

DaemonState::~DaemonState() { alerts_->stop(); }

void DaemonState::configure(std::shared_ptr<const DaemonSettings> settings) {
  metrics_.configure(settings->config.metrics);
  alerts_->configure(settings->config.alerts, settings->config.alertmanagers);
  const std::scoped_lock lock(settings_mutex_);
  settings_ = std::move(settings);
}

std::shared_ptr<const DaemonSettings> DaemonState::settings() const {
  const std::scoped_lock lock(settings_mutex_);
  return settings_;
}

void DaemonState::transact(const std::function<void(Database&)>& work, std::function<void()> committed) {
  std::unique_lock lock(database_mutex_);
  if (after_commit_ != nullptr) {
    after_commit_->push_back(std::move(committed));
    return work(database_);
  }
  std::vector<std::function<void()>> actions{std::move(committed)};
  after_commit_ = &actions;
  try {
    commit(work);
  } catch (...) {
    after_commit_ = nullptr;
    throw;
  }
  after_commit_ = nullptr;
  lock.unlock();
  for (const std::function<void()>& action : actions) {
    if (action) action();
  }
}

void DaemonState::commit(const std::function<void(Database&)>& work) try {
  std::vector<RunIndex::Change> changed_runs;
  const bool wrote = database_.transact([&] {
    work(database_);
    alerts_->take_unsaved(unsaved_alerts_);
    save_alerts(database_, unsaved_alerts_);
    changed_runs = RunIndex::take_changes(database_);
  });
  run_index_->apply(changed_runs);
  if (!std::exchange(unsaved_alerts_, {}).empty()) alerts_->wake();
  if (wrote && failing_.exchange(false) && !damaged_) spdlog::info("the state can be written again");
} catch (const StateError& error) {
  note_failure(error);
  alerts_->wake();
  throw;
}

void DaemonState::read(const std::function<void(Database&)>& work) try {
  std::list<Database> reader;
  if (const std::scoped_lock lock(idle_readers_mutex_); !idle_readers_.empty()) {
    reader.splice(reader.end(), idle_readers_, idle_readers_.begin());
  }
  if (reader.empty()) reader.emplace_back(database_path_, Database::ReadOnly{}, run_index_.get());
  reader.front().transact([&] { work(reader.front()); });
  const std::scoped_lock lock(idle_readers_mutex_);
  idle_readers_.splice(idle_readers_.begin(), reader);
} catch (const StateError& error) {
  note_failure(error);
  throw;
}

void DaemonState::note_failure(const StateError& error) {
  ++errors_;
  if (!(error.damaged() ? damaged_ : failing_).exchange(true)) spdlog::error("{}", error.what());
}

bool DaemonState::try_transact(const std::function<void(Database&)>& work) try {
  transact(work);
  return true;
} catch (const StateError&) {
  return false;
}

Timestamp DaemonState::earliest_now() const { return std::min(wall_clock(), alerts_->now()); }

void DaemonState::note_polls(const WatchStatus& status) {
  try_transact([&](Database& database) {
    for (const WatchStatus::Directory& directory : status.directories) {
      if (directory.last_good_poll == 0) continue;
      note_listed(database, directory.path, std::min(directory.last_good_poll, earliest_now()));
    }
  });
}

bool DaemonState::tidy() {
  const auto current = settings();
  const Timestamp now = wall_clock();
  metrics_.expire(alerts_->status().held, now);
  alerts_->decide([](AlertPolicy& policy, Timestamp time) { policy.forget_old(time); });
  try_transact([&](Database& database) {
    advance_retention_clock(database, current->config.retention, now);
    const Timestamp cutoff = earliest_now() - kRememberUnwatchedMs;
    forget_unwatched(database, current->paths, now, cutoff);
    forget_runs_without_logs(database, cutoff);
  });
  more_to_trim_ = true;
  const auto until = std::chrono::steady_clock::now() + kTidyFor;
  while (more_to_trim_ && std::chrono::steady_clock::now() < until) continue_trimming();
  return more_to_trim_;
}

void DaemonState::continue_trimming() {
  if (!more_to_trim_) return;
  const Retention retention = settings()->config.retention;
  Trimmed trimmed;
  if (!try_transact([&](Database& database) { trimmed = trim(database, retention); })) trimmed = {};
  more_to_trim_ = trimmed.any;
  const auto warn = [&](std::string_view loss) {
    spdlog::warn("the state has reached retention.max_size ({}), so {}; raise it to keep them",
                 format_bytes(retention.max_bytes), loss);
  };
  if (trimmed.early_pages && !warned_of_early_pages_.exchange(true))
    warn("findings and queries are removed before retention.max_age");
  if (trimmed.early_history && !warned_of_early_history_.exchange(true))
    warn("runs are removed from the history before they are 13 months old");
}

}  // namespace sparkwatch
