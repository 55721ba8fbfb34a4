#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "exporters/alerts/alert_clock.hpp"
#include "exporters/alerts/alert_policy.hpp"
#include "exporters/alerts/alert_sender.hpp"

namespace sparkwatch {

struct HeldAlert {
  Job job;
  std::string kind;
  std::string cause;
  Severity severity = Severity::info;
};

struct AlertStatus {
  std::vector<HeldAlert> held;
  std::vector<PeerStatus> peers;
  int64_t capped = 0;
};

// Runs the alert policy and hands its notices to every Alertmanager. Any thread may call it.
class AlertDispatcher {
 public:
  // Throws if a stored row cannot be read. `on_unsaved` is as for AlertSender.
  AlertDispatcher(const AlertRows& stored, std::function<void()> on_unsaved);

  // Sending begins with the first call. Like `stop`, it waits for threads that may be in `on_unsaved`.
  void configure(const AlertOptions& options, const std::vector<AlertmanagerPeer>& peers);
  void stop();

  // Follow it with `wake`, once what it changed is stored.
  void decide(const std::function<void(AlertPolicy&, Timestamp now)>& decisions);
  void wake();
  [[nodiscard]] Timestamp now() const { return clock_.now(); }

  void take_unsaved(AlertRows& rows);
  [[nodiscard]] AlertStatus status() const;

 private:
  void retire_all_but(const std::vector<AlertmanagerPeer>& peers);
  [[nodiscard]] Outbox outbox_for_new_peer() const;

  AlertClock clock_;
  mutable std::mutex mutex_;
  AlertPolicy policy_{AlertOptions{}};
  std::set<uint64_t> unsaved_keys_;
  std::set<uint64_t> unsaved_jobs_;
  std::set<uint64_t> unsaved_known_;
  AlertRows retired_rows_;
  std::map<std::string, Outbox> idle_outboxes_;  // of peers without a sender, until `configure` has dealt with them
  std::function<void()> on_unsaved_;
  std::map<std::string, std::unique_ptr<AlertSender>> senders_;
};

}  // namespace sparkwatch
