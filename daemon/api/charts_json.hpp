#pragma once

#include <string>

#include "model/run.hpp"

namespace sparkwatch {

// The `charts` of an application's answer.
std::string charts_json(const Run& run);

}  // namespace sparkwatch
