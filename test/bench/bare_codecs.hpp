#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Spark's codecs with nothing but their libraries. None of this checks its input: it reads only what it wrote.
namespace bare {

struct Codec {
  std::string_view name;
  size_t block_size;       // the most that `pack` may be given
  std::string_view magic;  // at the start of a file
  // Appends one block or frame.
  void (*pack)(std::string_view text, std::string& stored);
  // Decompresses all that follows the magic into one small buffer, and returns the size of the text.
  size_t (*unpack)(std::string_view stored);
};

// Throws std::invalid_argument for an unknown name.
const Codec& codec_named(std::string_view name);

}  // namespace bare
