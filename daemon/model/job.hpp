#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace sparkwatch {

using Labels = std::map<std::string, std::string>;

uint64_t hash_of(const Labels& labels);

// Valid UTF-8 of at most `max_bytes`, with spaces for control characters.
std::string plain_text(std::string_view text, size_t max_bytes);
std::string label_value(std::string_view text);

// Something that is run again and again, as metrics, alerts and history name it.
struct Job {
  Labels all{{"app_name", "unnamed"}};  // `app_name`, the directory's labels and those from Spark properties
  Labels directory;                     // the part that no log can vary

  [[nodiscard]] const std::string& app_name() const { return all.at("app_name"); }
  bool operator==(const Job& other) const { return all == other.all; }
  bool operator<(const Job& other) const { return all < other.all; }
};

}  // namespace sparkwatch
