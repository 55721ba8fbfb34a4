#include "exporters/alerts/alert_dispatcher.hpp"

#include <algorithm>

#include "exporters/alerts/alert_json.hpp"

namespace sparkwatch {

AlertDispatcher::AlertDispatcher(const AlertRows& stored, std::function<void()> on_unsaved)
    : on_unsaved_(std::move(on_unsaved)) {
  for (const auto& [place, json] : stored) {
    if (place.first.empty()) {
      policy_.restore(place.second, read_alert(json));
    } else if (place.first == kCostRows) {
      policy_.restore(place.second, read_costs(json));
    } else if (place.first == kKnownProblemRows) {
      policy_.restore(place.second, read_known_problem(json));
    } else {
      idle_outboxes_[place.first].restore(place.second, read_delivery(json));
    }
  }
  Timestamp latest_start = 0;
  for (const auto& [key, alert] : policy_.alerts()) latest_start = std::max(latest_start, alert.notice.starts_at);
  clock_ = AlertClock(latest_start);
}

void AlertDispatcher::configure(const AlertOptions& options, const std::vector<AlertmanagerPeer>& peers) {
  retire_all_but(peers);
  const std::scoped_lock lock(mutex_);
  policy_.configure(options);
  std::map<std::string, Outbox> restored;
  for (const AlertmanagerPeer& peer : peers) restored.insert(idle_outboxes_.extract(base_url(peer.url)));
  for (const AlertmanagerPeer& peer : peers) {
    const std::string name = base_url(peer.url);
    if (senders_.contains(name)) {
      senders_[name]->configure(peer, options.hold_ms);
    } else {
      Outbox outbox = restored.contains(name) ? std::move(restored[name]) : outbox_for_new_peer();
      senders_[name] = std::make_unique<AlertSender>(peer, options.hold_ms, std::move(outbox), clock_, on_unsaved_);
    }
  }
  for (const auto& [name, outbox] : idle_outboxes_) {
    for (const auto& [key, delivery] : outbox.deliveries()) retired_rows_[{name, key}] = "";
  }
  idle_outboxes_.clear();
}

void AlertDispatcher::retire_all_but(const std::vector<AlertmanagerPeer>& peers) {
  std::set<std::string> staying;
  for (const AlertmanagerPeer& peer : peers) staying.insert(base_url(peer.url));
  std::vector<AlertSender*> leaving;
  std::unique_lock lock(mutex_);
  for (const auto& [name, sender] : senders_) {
    if (!staying.contains(name)) leaving.push_back(sender.get());
  }
  lock.unlock();
  for (AlertSender* sender : leaving) sender->stop();
  lock.lock();
  for (AlertSender* sender : leaving) {
    const std::string name = sender->status().name;
    sender->take_unsaved(retired_rows_);
    idle_outboxes_[name] = sender->outbox();
    senders_.erase(name);
  }
}

// It also takes over what removed peers never heard, so that correcting a mistyped URL loses nothing.
Outbox AlertDispatcher::outbox_for_new_peer() const {
  const Timestamp now = clock_.now();
  Outbox outbox;
  for (const auto& [name, idle] : idle_outboxes_) {
    for (const auto& [key, delivery] : idle.deliveries()) {
      if (delivery.owed) outbox.put(delivery.notice, now);
    }
  }
  for (const auto& [key, alert] : policy_.alerts()) {
    if (alert.notice.ends_at > now && !alert.capped) outbox.put(alert.notice, now);
  }
  return outbox;
}

void AlertDispatcher::stop() {
  for (const auto& [name, sender] : senders_) sender->stop();
}

void AlertDispatcher::decide(const std::function<void(AlertPolicy&, Timestamp)>& decisions) {
  const std::scoped_lock lock(mutex_);
  decisions(policy_, clock_.now());
  AlertPolicy::Changes changes = policy_.take_changes();
  unsaved_keys_.merge(changes.keys);
  unsaved_jobs_.merge(changes.jobs);
  unsaved_known_.merge(changes.known);
  for (const auto& [name, sender] : senders_) sender->put(changes.notices);
}

void AlertDispatcher::wake() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, sender] : senders_) sender->wake();
}

void AlertDispatcher::take_unsaved(AlertRows& rows) {
  const std::scoped_lock lock(mutex_);
  for (auto& [place, json] : std::exchange(retired_rows_, {})) rows[place] = std::move(json);
  const auto take = [&rows](const char* place, std::set<uint64_t>& unsaved, const auto& kept) {
    for (const uint64_t key : std::exchange(unsaved, {})) {
      const auto found = kept.find(key);
      rows[{place, key}] = found == kept.end() ? "" : stored_json(found->second);
    }
  };
  take("", unsaved_keys_, policy_.alerts());
  take(kCostRows, unsaved_jobs_, policy_.costs());
  take(kKnownProblemRows, unsaved_known_, policy_.known());
  for (const auto& [name, sender] : senders_) sender->take_unsaved(rows);
}

AlertStatus AlertDispatcher::status() const {
  const std::scoped_lock lock(mutex_);
  const Timestamp now = clock_.now();
  AlertStatus status{.capped = policy_.capped()};
  for (const auto& [key, alert] : policy_.alerts()) {
    if (alert.notice.ends_at <= now || alert.kind.empty()) continue;
    const auto cause = alert.notice.labels.find("cause");
    status.held.push_back(
        {alert.job, alert.kind, cause == alert.notice.labels.end() ? "" : cause->second, alert.severity});
  }
  for (const auto& [name, sender] : senders_) status.peers.push_back(sender->status());
  return status;
}

}  // namespace sparkwatch
