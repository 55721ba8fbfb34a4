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
  [[nodiscard]] std::string hadoop(const std::string& key) const { return spark("spark.hadoop." + key); }

  bool operator==(const StoreSettings&) const = default;
};

}  // namespace sparkwatch
