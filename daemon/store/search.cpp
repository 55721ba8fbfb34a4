#include "store/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

#include "model/text.hpp"
#include "report/page_json.hpp"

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

std::string searchable_text(const Application& application) {
  return ascii_lower(fmt::format("{} {} {}", clipped(application.name), application.id, application.user));
}

std::string searchable_text(const Finding& finding, const Application& application) {
  return ascii_lower(fmt::format("{} {} {} {} {} {} {}", clipped(application.name), application.id, finding.user,
                                 finding.kind, finding.cause, finding.node, finding.summary));
}

}  // namespace sparkwatch
