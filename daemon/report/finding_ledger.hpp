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

struct FindingTally {
  std::array<int64_t, 3> by_severity{};

  [[nodiscard]] int64_t exactly(Severity severity) const { return by_severity.at(static_cast<size_t>(severity)); }
  [[nodiscard]] int64_t at_least(Severity severity) const;
  FindingTally& operator+=(const FindingTally& other);
};

// One log's findings as they finally stand, each rendered while its plan was at hand.
class FindingLedger {
 public:
  struct Entry {
    std::string id;
    std::string caused_by;
    Severity severity = Severity::info;
    std::optional<double> lost_seconds;
    size_t arrival = 0;
    Spool::Extent first_text;
    std::string updated_text;  // a stream's, which would otherwise grow the spool with every batch
  };

  void record(const Review& review, const std::function<std::string(const Finding&)>& render);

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
