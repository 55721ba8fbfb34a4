#include "exporters/alerts/outbox.hpp"

#include <algorithm>
#include <utility>

namespace sparkwatch {
namespace {

// The first three are Prometheus's own, as Alertmanager's model client.
constexpr size_t kBatchSize = 256;
constexpr int64_t kResendMs = kMinuteMs;
constexpr int64_t kResendResolvedForMs = 5 * kMinuteMs;
constexpr int64_t kUpdateDelayMs = 500;  // a stream can update its alert many times a second
constexpr int64_t kGiveUpAfterMs = 3 * kDayMs;

Timestamp end_of(const Delivery& delivery) { return std::max(delivery.notice.ends_at, delivery.held_until); }

}  // namespace

void Outbox::put(const Notice& notice, Timestamp now) {
  const uint64_t key = hash_of(notice.labels);
  Delivery& delivery = deliveries_[key];
  const bool starts =
      delivery.notice.starts_at != notice.starts_at || delivery.notice.ending == Notice::Ending::retracted;
  if (starts) delivery = {};
  delivery.notice = notice;
  delivery.due_at = std::min(delivery.due_at, now + kUpdateDelayMs);
  if (notice.ending == Notice::Ending::retracted) {
    delivery.owed = false;
    delivery.held_until = 0;
  }
  changed_.insert(key);
}

std::vector<Notice> Outbox::take_due(Timestamp now, int64_t hold_ms) {
  std::vector<Delivery*> waiting;
  for (auto& [key, delivery] : deliveries_) {
    if (delivery.due_at <= now) waiting.push_back(&delivery);
  }
  std::ranges::sort(waiting, {}, [](const Delivery* delivery) { return std::pair(!delivery->owed, delivery->due_at); });
  waiting.resize(std::min(waiting.size(), kBatchSize));

  std::vector<Notice> batch;
  for (Delivery* delivery : waiting) {
    Notice& notice = batch.emplace_back(delivery->notice);
    // Alertmanager refuses an end before the start, which a clock that was set back could give.
    notice.ends_at = std::max({end_of(*delivery), delivery->owed ? now + hold_ms : 0, notice.starts_at});
    const Timestamp resend_at = now + std::min(kResendMs, hold_ms / 3 + 1);
    delivery->due_at = notice.ends_at > now ? std::min(resend_at, notice.ends_at) : now + kResendMs;
  }
  return batch;
}

void Outbox::accepted(const std::vector<Notice>& batch, Timestamp taken_at, int64_t hold_ms) {
  for (const Notice& sent : batch) {
    const uint64_t key = hash_of(sent.labels);
    Delivery& delivery = deliveries_.at(key);
    if (delivery.notice.starts_at != sent.starts_at) continue;
    if (delivery.owed && sent.ends_at > taken_at) {
      delivery.owed = false;
      delivery.held_until = taken_at + hold_ms;
      changed_.insert(key);
    } else if (!delivery.owed && std::max(sent.ends_at, end_of(delivery)) + kResendResolvedForMs <= taken_at) {
      deliveries_.erase(key);
      changed_.insert(key);
    }
  }
}

int64_t Outbox::failed(Timestamp now) {
  const int64_t owed_before = owed();
  make_all_due(now);
  std::erase_if(deliveries_, [&](const auto& entry) {
    const bool too_old = end_of(entry.second) + kGiveUpAfterMs < now;
    if (too_old) changed_.insert(entry.first);
    return too_old;
  });
  return owed_before - owed();
}

void Outbox::make_all_due(Timestamp now) {
  for (auto& [key, delivery] : deliveries_) delivery.due_at = std::min(delivery.due_at, now);
}

Timestamp Outbox::next_due_at() const {
  Timestamp next = INT64_MAX;
  for (const auto& [key, delivery] : deliveries_) next = std::min(next, delivery.due_at);
  return next;
}

int64_t Outbox::owed() const {
  return std::ranges::count_if(deliveries_, [](const auto& entry) { return entry.second.owed; });
}

std::set<uint64_t> Outbox::take_changes() { return std::exchange(changed_, {}); }

}  // namespace sparkwatch
