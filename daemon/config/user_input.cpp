#include "config/user_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <utility>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kLargestSettingsFile = 4 * kMiB;

size_t edit_distance(std::string_view typed, std::string_view choice) {
  std::vector<size_t> row(choice.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (std::tolower(letter) == choice[column - 1] ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view typed, const std::vector<std::string_view>& choices) {
  return std::ranges::min(choices, {}, [&](std::string_view choice) {
    // A name with a word left off is nearer than a short name that happens to need fewer edits.
    const bool overlaps = choice.find(typed) != std::string_view::npos || typed.find(choice) != std::string_view::npos;
    const size_t distance = edit_distance(typed.substr(0, 100), choice);
    return std::pair(distance > 2 && !overlaps, distance);
  });
}

std::string read_settings_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  int cause = file == nullptr ? errno : 0;
  std::string text(kLargestSettingsFile + 1, '\0');
  if (file != nullptr) {
    text.resize(std::fread(text.data(), 1, text.size(), file));
    if (std::ferror(file) != 0) cause = errno;
    std::fclose(file);
  }
  if (cause != 0) throw UsageError(fmt::format("cannot read {}: {}", path, std::strerror(cause)));
  if (text.size() > kLargestSettingsFile) {
    throw UsageError(
        fmt::format("{} is over {}, too large for a file of settings", path, size_setting(kLargestSettingsFile)));
  }
  return text;
}

}  // namespace sparkwatch
