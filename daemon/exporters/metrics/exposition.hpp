#pragma once

#include <prometheus/metric_family.h>

#include <map>
#include <string>
#include <string_view>

#include "exporters/labels.hpp"

namespace sparkwatch {

// Unless a histogram, a counter if its name ends in `_total`, otherwise a gauge. The name lacks `sparkwatch_`.
struct Family {
  std::string_view name;
  std::string_view help;
};

// One scrape, gathered from snapshots so that what is gone leaves no series behind.
class Exposition {
 public:
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4; charset=utf-8";

  void add(const Family& family, double value, const Labels& labels = {}, const Labels& more_labels = {});
  void add(const Family& family, int64_t value, const Labels& labels = {}, const Labels& more_labels = {}) {
    add(family, static_cast<double>(value), labels, more_labels);
  }
  void add_time(const Family& family, Timestamp time, const Labels& labels = {}, const Labels& more_labels = {}) {
    add(family, static_cast<double>(time) / kSecondMs, labels, more_labels);
  }

  void add_histogram(const Family& family, prometheus::ClientMetric collected, const Labels& labels);

  std::string take_text();

 private:
  void add_sample(const Family& family, prometheus::MetricType type, prometheus::ClientMetric sample,
                  const Labels& labels, const Labels& more_labels);

  std::map<std::string_view, prometheus::MetricFamily> families_;
};

}  // namespace sparkwatch
