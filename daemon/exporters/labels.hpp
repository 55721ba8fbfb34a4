#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "exporters/options.hpp"
#include "model/query.hpp"

namespace re2 {
class RE2;
}

namespace sparkwatch {

using Labels = std::map<std::string, std::string>;

uint64_t hash_of(const Labels& labels);

// Valid UTF-8 of at most `max_bytes`, with spaces for control characters.
std::string plain_text(std::string_view text, size_t max_bytes);
std::string label_value(std::string_view text);

// Without a final slash.
std::string base_url(const std::string& url);

// What names a job from run to run, on metrics and alerts alike.
struct JobLabels {
  Labels all;        // `app_name`, the directory's labels and the mapped ones
  Labels directory;  // the part that no log can vary

  [[nodiscard]] const std::string& app_name() const { return all.at("app_name"); }
  bool operator<(const JobLabels& other) const { return all < other.all; }
};

class Labeller {
 public:
  explicit Labeller(const LabelOptions& options);

  [[nodiscard]] std::string app_name(const std::string& application_name) const;
  // Takes the result of `app_name`, which is worth keeping from one execution to the next.
  [[nodiscard]] JobLabels job(const std::string& app_name, const Labels& directory, const Run& run,
                              const Query& query) const;

 private:
  std::vector<std::pair<std::shared_ptr<const re2::RE2>, std::string>> rules_;
  std::map<std::string, std::string> from_properties_;
};

}  // namespace sparkwatch
