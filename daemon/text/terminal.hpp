#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sparkwatch {

enum class Colour : uint8_t { plain, bold, faint, red, yellow, blue, green, cyan };

// What a destination of text can show. The default suits a file or a pipe.
struct Terminal {
  bool colour = false;
  size_t width = 0;  // 0 where lines may have any length

  static Terminal of(int descriptor);

  // `text` must be printable already.
  [[nodiscard]] std::string paint(Colour wanted, std::string_view text) const;
};

// Valid UTF-8 on one line that cannot steer a terminal: line breaks and tabs become spaces, and other control
// characters are spelled as JSON escapes. All text from a log or a file name passes through here on its way out.
std::string printable(std::string_view text);

// These take printable text and measure it in terminal columns.
size_t display_width(std::string_view text);
std::string shortened(std::string_view text, size_t width);  // ends in "…" if it was cut
// Breaks between words, for text that starts in column `indent`. A `width` of 0 leaves one line.
std::string wrapped(std::string_view text, size_t width, size_t indent);

// The whole lines that fit in `most_bytes`, and then a note if there were more.
std::string first_lines(std::string text, size_t most_bytes);

}  // namespace sparkwatch
