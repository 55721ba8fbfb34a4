#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "model/run.hpp"

// What the API's lists have in common.
namespace sparkwatch {

// One request looks at no more rows than this, so a page may be short without being the last.
constexpr int kMostExamined = 2000;

// A place in a descending order of rows, which later rows and retention leave alone.
struct Cursor {
  int64_t group = INT64_MAX;  // the severity, where the order begins with it
  int64_t value = INT64_MAX;
  int64_t row = INT64_MAX;

  [[nodiscard]] std::string text() const;
};

struct Search {
  std::vector<std::string> words;  // from `search_words`
  Cursor after;
  size_t limit = 0;

  [[nodiscard]] bool matches(std::string_view searchable) const;
};

std::vector<std::string> search_words(const std::string& typed);

std::string searchable_text(const Run& run);
std::string searchable_text(const Finding& finding, const Run& run);

}  // namespace sparkwatch
