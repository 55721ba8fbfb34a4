#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "exporters/alerts/alert.hpp"

namespace sparkwatch {

// What one Alertmanager has yet to hear, or to hear again, since it keeps alerts only in memory. No I/O and no clock.
class Outbox {
 public:
  void restore(uint64_t key, Delivery delivery) { deliveries_[key] = std::move(delivery); }
  void put(const Notice& notice, Timestamp now);

  // The next batch to post, with the ends that this peer is to be told. Answer with `accepted` or `failed`.
  std::vector<Notice> take_due(Timestamp now, int64_t hold_ms);
  void accepted(const std::vector<Notice>& batch, Timestamp taken_at, int64_t hold_ms);
  // The peer may have restarted, so everything is due. Returns how many alerts were given up for their age.
  int64_t failed(Timestamp now);
  void make_all_due(Timestamp now);

  [[nodiscard]] Timestamp next_due_at() const;
  [[nodiscard]] int64_t owed() const;
  [[nodiscard]] const std::map<uint64_t, Delivery>& deliveries() const { return deliveries_; }
  // The keys that changed or were removed.
  std::set<uint64_t> take_changes();

 private:
  std::map<uint64_t, Delivery> deliveries_;  // by their labels
  std::set<uint64_t> changed_;
};

}  // namespace sparkwatch
