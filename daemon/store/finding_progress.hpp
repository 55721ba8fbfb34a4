#pragma once

#include <map>
#include <string>

#include "store/finding_table.hpp"

namespace sparkwatch {

using ProgressById = std::map<std::string, FindingProgress>;

}  // namespace sparkwatch
