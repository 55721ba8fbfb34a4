#pragma once

#include <string>

#include "model/finding.hpp"

namespace sparkwatch {

std::string finding_json(const Finding& finding);

}  // namespace sparkwatch
