#pragma once

#include <map>
#include <string>

namespace sparkwatch {

// What --spark-conf says of how to reach a store. It holds secrets.
struct StoreSettings {
  std::map<std::string, std::string> spark_properties;

  // Empty if it is not set.
  [[nodiscard]] std::string spark(const std::string& key) const {
    const auto found = spark_properties.find(key);
    return found == spark_properties.end() ? "" : found->second;
  }

  bool operator==(const StoreSettings&) const = default;
};

}  // namespace sparkwatch
