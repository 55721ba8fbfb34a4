#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "detectors/detector.hpp"
#include "text/terminal.hpp"

// The detectors' own text, for `explain` and for docs/detectors.md.
namespace sparkwatch {

std::vector<std::string_view> detector_kinds();
std::string detector_list(const Terminal& terminal);
std::string detector_entry(const Detector& detector, const Terminal& terminal);
std::string manual_markdown();

// As it is typed in the configuration: "256MB", "5m", "20%".
std::string threshold_setting(Threshold::Type type, double value);

}  // namespace sparkwatch
