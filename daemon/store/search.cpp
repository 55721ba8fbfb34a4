#include "store/search.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "model/text.hpp"

namespace sparkwatch {

std::string case_folded(std::string_view text) {
  std::string folded;
  std::array<uint8_t, 4> bytes{};
  while (!text.empty()) {
    if (const char first = text.front(); first >= ' ' && first <= '~') {  // as most are, and they need no table
      folded += first >= 'A' && first <= 'Z' ? static_cast<char>(first - 'A' + 'a') : first;
      text.remove_prefix(1);
      continue;
    }
    const Character character = take_character(text);
    if (character.code < 0) continue;
    // By way of upper case, which a final sigma shares with the other.
    const auto size = utf8proc_encode_char(utf8proc_tolower(utf8proc_toupper(character.code)), bytes.data());
    folded.append(bytes.begin(), bytes.begin() + size);
  }
  return folded;
}

bool Search::matches(std::string_view text) const {
  const std::string folded = case_folded(text);
  return std::ranges::all_of(words, [&](const std::string& word) { return contains(folded, word); });
}

}  // namespace sparkwatch
