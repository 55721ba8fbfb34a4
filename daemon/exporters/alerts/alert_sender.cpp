#include "exporters/alerts/alert_sender.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

#include "exporters/alerts/alert_json.hpp"
#include "pipeline/clock.hpp"

namespace sparkwatch {
namespace {

constexpr int64_t kFirstBackoffMs = 100;
constexpr int64_t kLongestBackoffMs = 10 * kSecondMs;
constexpr int64_t kComplainEveryMs = 10 * kMinuteMs;
constexpr int64_t kLeastStepMs = 2 * kSecondMs;  // a reply's date is in whole seconds

int64_t wall_clock_lead(const AlertClock& clock) {
  const int64_t lead_ms = wall_clock() - clock.now();
  return std::abs(lead_ms) < kLeastStepMs ? 0 : lead_ms;
}

std::vector<Notice> shifted(std::vector<Notice> notices, int64_t by_ms) {
  for (Notice& notice : notices) {
    notice.starts_at += by_ms;
    notice.ends_at += by_ms;
  }
  return notices;
}

}  // namespace

AlertSender::AlertSender(const AlertmanagerPeer& peer, int64_t hold_ms, Outbox outbox, AlertClock clock,
                         std::function<void()> on_unsaved)
    : peer_(peer),
      hold_ms_(hold_ms),
      outbox_(std::move(outbox)),
      clock_(clock),
      peer_ahead_ms_(wall_clock_lead(clock)),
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
  for (const Notice& notice : notices) outbox_.put(notice, clock_.now());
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
    if (const int64_t wait_ms = outbox_.next_due_at() - clock_.now(); wait_ms > 0) {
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

// A step of the system's clock may be a fault or the correction of one. The peer, which ends alerts by its own clock,
// tells which. Returns whether the times that it was sent were wrong.
bool AlertSender::follow_clock_step(std::optional<Timestamp> peer_time) {
  const int64_t stepped_ms = wall_clock_lead(clock_);
  if (!peer_time || std::abs(stepped_ms - peer_ahead_ms_) < kLeastStepMs) return false;
  const int64_t measured_ms = *peer_time - clock_.now();
  if (std::abs(measured_ms - stepped_ms) >= std::abs(measured_ms - peer_ahead_ms_)) return false;
  peer_ahead_ms_ = stepped_ms;
  return true;
}

void AlertSender::send_batch(std::unique_lock<std::mutex>& lock) {
  const Timestamp now = clock_.now();
  const AlertmanagerPeer peer = peer_;
  const int64_t hold_ms = hold_ms_;
  const std::vector<Notice> batch = outbox_.take_due(now, hold_ms);
  const std::string json = alertmanager_json(shifted(batch, peer_ahead_ms_));
  std::optional<std::string> failure;
  std::optional<Timestamp> peer_time;
  lock.unlock();
  try {
    peer_time = client_.post(peer, json);
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  lock.lock();

  if (follow_clock_step(peer_time)) {
    outbox_.make_all_due(now);
  } else if (!failure) {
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
