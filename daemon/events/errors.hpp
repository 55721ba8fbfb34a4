#pragma once

#include <string_view>

#include "model/error.hpp"

namespace sparkwatch::events {

// Reads the text with which a stage, a job, a query or a stream failed. The message is left without stack frames, and
// is not masked yet.
Error error_from_text(std::string_view text);

}  // namespace sparkwatch::events
