#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

namespace sparkwatch::events {

// Which Spark properties are kept. The rest can hold secrets, and are dropped as they are read.
class PropertyFilter {
 public:
  explicit PropertyFilter(std::span<const std::string> mapped = {}) : mapped_(mapped.begin(), mapped.end()) {}

  [[nodiscard]] bool keeps(std::string_view key) const;

 private:
  std::set<std::string, std::less<>> mapped_;
};

}  // namespace sparkwatch::events
