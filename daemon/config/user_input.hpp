#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace sparkwatch {

// The command line or a configuration file is wrong.
using UsageError = std::invalid_argument;

// The choice that is the fewest edits away from what was typed. There must be at least one.
std::string_view nearest(std::string_view typed, const std::vector<std::string_view>& choices);

// The whole of a small file that the user named.
std::string read_settings_file(const std::string& path);

}  // namespace sparkwatch
