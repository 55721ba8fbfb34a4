#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "exporters/alerts/alert_clock.hpp"
#include "exporters/alerts/alertmanager_client.hpp"
#include "exporters/alerts/outbox.hpp"
#include "store/alert_table.hpp"

namespace sparkwatch {

struct PeerStatus {
  std::string name;
  int64_t sent = 0;
  int64_t failed = 0;
  int64_t dropped = 0;
  int64_t waiting = 0;
};

// Empties one Alertmanager's outbox on a thread of its own, so that a dead or slow peer delays no other.
class AlertSender {
 public:
  // `on_unsaved` is called from that thread, with no lock held, when there is something for `take_unsaved`.
  AlertSender(const AlertmanagerPeer& peer, int64_t hold_ms, Outbox outbox, AlertClock clock,
              std::function<void()> on_unsaved);
  ~AlertSender();

  void configure(const AlertmanagerPeer& peer, int64_t hold_ms);
  // They go out at `wake`, if not before.
  void put(const std::vector<Notice>& notices);
  void wake() { changed_.notify_one(); }
  void stop();

  void take_unsaved(AlertRows& rows);
  [[nodiscard]] Outbox outbox() const;
  [[nodiscard]] PeerStatus status() const;

 private:
  void run();
  // Lets go of the lock while it posts.
  void send_batch(std::unique_lock<std::mutex>& lock);
  bool follow_clock_step(std::optional<Timestamp> peer_time);

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  AlertmanagerPeer peer_;
  int64_t hold_ms_;
  Outbox outbox_;
  AlertClock clock_;
  int64_t peer_ahead_ms_;  // of `clock_`
  PeerStatus status_;
  int64_t backoff_ms_ = 0;
  Timestamp complained_at_ = 0;
  bool stopping_ = false;
  std::function<void()> on_unsaved_;
  AlertmanagerClient client_;
  std::thread thread_;
};

}  // namespace sparkwatch
