#pragma once

#include <string_view>

#include "report/report.hpp"

// What stands around the applications in a JSON report.
namespace sparkwatch {

constexpr std::string_view kJsonOpening = R"({"schema":1,"applications":[)";

void close_json_document(const Report& report);

}  // namespace sparkwatch
