#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/receiver.hpp"
#include "report/spool.hpp"

namespace sparkwatch {

// One log's findings as they finally stand, each rendered while its plan was at hand.
class FindingLedger {
 public:
  struct Entry {
    std::string id;
    std::string caused_by;
    Severity severity = Severity::info;
    bool accepted = false;
    bool is_urgent = false;  // as a failure is, whatever it cost
    std::optional<double> lost_seconds;
    size_t arrival = 0;
    Spool::Extent first_text;
    std::string updated_text;  // a stream's, which would otherwise grow the spool with every batch
  };

  void record(const Review& review, const std::function<std::string(const Finding&)>& render);

  // For findings that stand as they are.
  void record(std::span<const Finding> findings, const std::function<std::string(const Finding&)>& render);
  [[nodiscard]] bool contains(const std::string& id) const { return entries_.contains(id); }
  [[nodiscard]] std::vector<const Entry*> by_cost() const;
  [[nodiscard]] std::string text(const Entry& entry) const;
  [[nodiscard]] FindingTally tally() const;

 private:
  std::unordered_map<std::string, Entry> entries_;
  size_t arrivals_ = 0;
  Spool texts_;
};

}  // namespace sparkwatch
