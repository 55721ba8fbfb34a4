#include "model/text.hpp"

#include <utf8proc.h>

#include <algorithm>

namespace sparkwatch {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

std::string clipped(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  const auto continues_character = [](char byte) { return (static_cast<uint8_t>(byte) & 0xC0U) == 0x80U; };
  while (most_bytes > 0 && continues_character(text[most_bytes])) --most_bytes;
  return std::string(text.substr(0, most_bytes)) + "…";
}

Character take_character(std::string_view& text) {
  Character character;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character.code);
  character.bytes = text.substr(0, length > 0 ? static_cast<size_t>(length) : 1);
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace sparkwatch
