#pragma once

#include <string>

#include "model/application.hpp"
#include "model/finding.hpp"

namespace sparkwatch {

// One JSON object. With an application it also has `application_id` and `app_name`, to stand outside a report.
std::string finding_json(const Finding& finding, const Application* application = nullptr);

}  // namespace sparkwatch
