#pragma once

#include "detectors/detector.hpp"

namespace sparkwatch {

// Each is defined in the file of its name.
extern const Detector kSkew;
extern const Detector kStraggler;
extern const Detector kSpill;
extern const Detector kFanout;

}  // namespace sparkwatch
