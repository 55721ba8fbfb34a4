#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string_view>

namespace sparkwatch {

// A limit that users can change. Sizes are in bytes and durations in milliseconds; a share lies in 0..1.
struct Threshold {
  enum class Type : uint8_t { size, duration, count, factor, share };

  std::string_view name;
  Type type;
  double standard;
  std::string_view meaning;
};

class Inspection;

// One kind of finding: its manual entry, its thresholds and its check.
struct Detector {
  std::string_view kind;
  std::string_view title;   // one line
  std::string_view checks;  // Markdown paragraphs, like the next two
  std::string_view hurts;
  std::string_view fix;
  std::span<const Threshold* const> thresholds;
  void (*check)(Inspection&);
};

std::span<const Detector* const> all_detectors();
const Detector* detector_for(std::string_view kind);

// How much lost time makes a warning or a critical finding, for every detector.
std::span<const Threshold* const> severity_thresholds();

// Where one application's limits differ from the standard ones.
struct Tuning {
  std::map<const Threshold*, double> changed;
  std::set<const Detector*> disabled;

  [[nodiscard]] double operator[](const Threshold& threshold) const {
    const auto found = changed.find(&threshold);
    return found == changed.end() ? threshold.standard : found->second;
  }
};

}  // namespace sparkwatch
