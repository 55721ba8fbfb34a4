#include "store/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

#include "api/page_json.hpp"
#include "model/text.hpp"

namespace sparkwatch {
namespace {

std::string ascii_lower(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

}  // namespace

std::string Cursor::text() const { return fmt::format("{}_{}_{}", group, value, row); }

bool Search::matches(std::string_view searchable) const {
  return std::ranges::all_of(words, [&](const std::string& word) { return contains(searchable, word); });
}

std::vector<std::string> search_words(const std::string& typed) {
  std::istringstream stream(ascii_lower(typed));
  return {std::istream_iterator<std::string>(stream), std::istream_iterator<std::string>()};
}

std::string searchable_text(const Run& run) {
  return ascii_lower(fmt::format("{} {} {}", clipped(run.name), run.id, run.user));
}

std::string searchable_text(const Finding& finding, const Run& run) {
  return ascii_lower(fmt::format("{} {} {} {} {} {} {}", clipped(run.name), run.id, finding.user, finding.kind,
                                 finding.cause, finding.node, finding.summary));
}

}  // namespace sparkwatch
