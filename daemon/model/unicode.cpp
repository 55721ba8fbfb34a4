#include "model/unicode.hpp"

#include <utf8proc.h>

namespace sparkwatch {

Character take_character(std::string_view& text) {
  Character character;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character.code);
  character.bytes = text.substr(0, length > 0 ? static_cast<size_t>(length) : 1);
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace sparkwatch
