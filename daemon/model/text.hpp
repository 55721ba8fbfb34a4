#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sparkwatch {

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Without the white space at either end.
std::string_view trimmed(std::string_view text);

// Cut between characters, with an ellipsis if anything is left out.
std::string clipped(std::string_view text, size_t most_bytes = 2000);

constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

struct Character {
  std::string_view bytes;
  int32_t code = -1;  // stays negative for a byte that is not UTF-8
};

// Takes one character, or one stray byte, off the front of text that is not empty.
Character take_character(std::string_view& text);

}  // namespace sparkwatch
