#include "text/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "model/text.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

size_t width_of(const Character& character) {
  return character.code < 0 ? 1 : static_cast<size_t>(utf8proc_charwidth(character.code));
}

bool steers_display(int32_t code) {
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return breaks_or_reorders || utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::of(int descriptor) {
  if (isatty(descriptor) == 0 || environment("TERM") == "dumb") return {};
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  return {.colour = environment("NO_COLOR").empty(),
          .width = size.ws_col == 0 ? 100 : std::max<size_t>(size.ws_col, 40)};
}

std::string Terminal::paint(Colour wanted, std::string_view text) const {
  constexpr std::array kCodes{"", "1", "2", "1;31", "1;33", "1;34", "1;32", "1;36"};
  if (!colour || wanted == Colour::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(wanted)), text);
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) return std::string(text);
  std::string safe;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (code < 0) {
      safe += kReplacementCharacter;
    } else if (code == '\n' || code == '\r' || code == '\t') {
      safe += ' ';
    } else if (steers_display(code)) {
      safe += fmt::format("\\u{:04x}", code);
    } else {
      safe += bytes;
    }
  }
  return safe;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text));
  return width;
}

std::string shortened(std::string_view text, size_t width) {
  size_t kept_bytes = 0;
  size_t used = 0;
  for (std::string_view rest = text; !rest.empty();) {
    used += width_of(take_character(rest));
    if (used > width) return std::string(text.substr(0, kept_bytes)) + "…";
    if (used < width) kept_bytes = text.size() - rest.size();
  }
  return std::string(text);
}

std::string wrapped(std::string_view text, size_t width, size_t indent) {
  if (width == 0) return std::string(text);
  std::string lines;
  size_t column = indent;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    const size_t word_width = display_width(word);
    if (column > indent && column + 1 + word_width > width) {
      lines.append("\n").append(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += word_width;
  }
  return lines;
}

std::string first_lines(std::string text, size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  const size_t end = text.rfind('\n', most_bytes) + 1;
  const auto left_out = std::ranges::count(std::string_view(text).substr(end), '\n');
  text.resize(end);
  return text + fmt::format("\n({} left out)\n", counted(left_out, "more line"));
}

}  // namespace sparkwatch
