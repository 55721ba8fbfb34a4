#include "exporters/alerts/alert_sender.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "exporters/alerts/alert_json.hpp"
#include "pipeline/clock.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kFirstBackoffMs = 100;
constexpr int64_t kLongestBackoffMs = 10 * kSecondMs;
constexpr int64_t kComplainEveryMs = 10 * kMinuteMs;

}  // namespace

AlertSender::AlertSender(const AlertmanagerPeer& peer, int64_t hold_ms, Outbox outbox, std::function<void()> on_unsaved)
    : peer_(peer),
      hold_ms_(hold_ms),
      outbox_(std::move(outbox)),
      status_{.name = base_url(peer.url)},
      on_unsaved_(std::move(on_unsaved)),
      thread_([this] { run(); }) {}

AlertSender::~AlertSender() { stop(); }

void AlertSender::configure(const AlertmanagerPeer& peer, int64_t hold_ms) {
  const std::scoped_lock lock(mutex_);
  peer_ = peer;
  hold_ms_ = hold_ms;
}

void AlertSender::put(const std::vector<Notice>& notices) {
  const std::scoped_lock lock(mutex_);
  for (const Notice& notice : notices) outbox_.put(notice, wall_clock());
}

void AlertSender::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake();
  client_.interrupt();
  if (thread_.joinable()) thread_.join();
}

void AlertSender::take_unsaved(AlertRows& rows) {
  const std::scoped_lock lock(mutex_);
  for (const uint64_t key : outbox_.take_changes()) {
    const auto delivery = outbox_.deliveries().find(key);
    rows[{status_.name, key}] = delivery == outbox_.deliveries().end() ? "" : stored_json(delivery->second);
  }
}

Outbox AlertSender::outbox() const {
  const std::scoped_lock lock(mutex_);
  return outbox_;
}

PeerStatus AlertSender::status() const {
  const std::scoped_lock lock(mutex_);
  PeerStatus status = status_;
  status.waiting = outbox_.owed();
  return status;
}

void AlertSender::run() {
  using std::chrono::milliseconds;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (const int64_t wait_ms = outbox_.next_due_at() - wall_clock(); wait_ms > 0) {
      changed_.wait_for(lock, milliseconds(std::min(wait_ms, kMinuteMs)));
      continue;
    }
    send_batch(lock);
    lock.unlock();
    on_unsaved_();
    lock.lock();
    if (backoff_ms_ > 0) changed_.wait_for(lock, milliseconds(backoff_ms_), [this] { return stopping_; });
  }
}

void AlertSender::send_batch(std::unique_lock<std::mutex>& lock) {
  const Timestamp now = wall_clock();
  const AlertmanagerPeer peer = peer_;
  const int64_t hold_ms = hold_ms_;
  const std::vector<Notice> batch = outbox_.take_due(now, hold_ms);
  std::optional<std::string> failure;
  lock.unlock();
  try {
    client_.post(peer, alertmanager_json(batch));
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  lock.lock();

  if (!failure) {
    outbox_.accepted(batch, now, hold_ms);
    status_.sent += std::ssize(batch);
    if (backoff_ms_ > 0) spdlog::info("Alertmanager {} takes alerts again", status_.name);
    backoff_ms_ = complained_at_ = 0;
  } else if (!stopping_) {
    status_.failed += std::ssize(batch);
    status_.dropped += outbox_.failed(now);
    backoff_ms_ = std::clamp(2 * backoff_ms_, kFirstBackoffMs, kLongestBackoffMs);
    if (now - complained_at_ < kComplainEveryMs) return;
    complained_at_ = now;
    spdlog::error("cannot send alerts to Alertmanager {}: {}; will keep trying", status_.name, *failure);
  }
}

}  // namespace sparkwatch
