#pragma once

#include <map>
#include <memory>
#include <vector>

#include "config/accept_key.hpp"
#include "config/config_key.hpp"
#include "detectors/detector.hpp"
#include "model/run.hpp"

namespace re2 {
class RE2;
}

namespace sparkwatch {

// The thresholds that a configuration changes and the detectors that it switches, for all jobs and by name.
class TuningRules {
 public:
  // The keys `severity`, `detectors`, `overrides` and `accept`, bound to this object.
  ConfigKeys settings();

  [[nodiscard]] Tuning tuning_for(const Run& run) const;

 private:
  struct Rule {
    std::shared_ptr<const re2::RE2> pattern;
    std::map<const Threshold*, double> thresholds;
    std::map<const Detector*, bool> enabled;
  };

  static ConfigKeys settings_of(Rule& rule);
  void read_override(const YamlValue& item);

  Rule common_;
  std::vector<Rule> overrides_;
  AcceptancesByName accepted_;
};

}  // namespace sparkwatch
