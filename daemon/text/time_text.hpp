#pragma once

#include <string>

#include "model/task.hpp"

namespace sparkwatch {

// RFC 3339, in UTC.
std::string format_time(Timestamp time);
std::string format_day(Timestamp time);

}  // namespace sparkwatch
