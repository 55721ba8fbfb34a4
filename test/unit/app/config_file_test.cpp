#include "config/config_file.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace sparkwatch {
namespace {

TEST_CASE("the annotated default reads back as the built-in defaults") {
  const DaemonConfig read = read_config(SPARKWATCH_TEST_LOGS "/../../config/sparkwatch.yaml");
  const DaemonConfig standard;
  CHECK(read.server == standard.server);
  CHECK(read.state_dir == standard.state_dir);
  CHECK(read.watching.poll_interval == standard.watching.poll_interval);
  CHECK(read.alerts.rule.kinds == standard.alerts.rule.kinds);
  CHECK(read.alerts.hold_ms == standard.alerts.hold_ms);
  CHECK(read.retention.max_bytes == standard.retention.max_bytes);
  CHECK(std::ranges::equal(read.labels.app_name_rules, standard.labels.app_name_rules,
                           [](const NameRule& left, const NameRule& right) {
                             return left.pattern == right.pattern && left.replacement == right.replacement;
                           }));

  const Tuning tuning = read.analysis.tuning(Run());
  CHECK(tuning.disabled.empty());
  std::vector thresholds(severity_thresholds().begin(), severity_thresholds().end());
  for (const Detector* detector : all_detectors()) {
    thresholds.insert(thresholds.end(), detector->thresholds.begin(), detector->thresholds.end());
  }
  for (const Threshold* threshold : thresholds) {
    INFO(std::string(threshold->name), ": run ./dev generate");
    REQUIRE(tuning.changed.contains(threshold));
    CHECK(tuning[*threshold] == doctest::Approx(threshold->standard));
  }
}

}  // namespace
}  // namespace sparkwatch
