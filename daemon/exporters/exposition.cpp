#include "exporters/exposition.hpp"

#include <prometheus/text_serializer.h>

namespace sparkwatch {

void Exposition::add(const Family& family, double value, const Labels& labels, const Labels& more_labels) {
  const auto [entry, is_new] = families_.try_emplace(family.name);
  prometheus::MetricFamily& series = entry->second;
  if (is_new) {
    series.name = "sparkwatch_" + std::string(family.name);
    series.help = family.help;
    series.type = family.name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
  }
  prometheus::ClientMetric& sample = series.metric.emplace_back();
  sample.counter.value = sample.gauge.value = value;
  for (const Labels* part : {&labels, &more_labels}) {
    for (const auto& [name, text] : *part) sample.label.push_back({name, text});
  }
}

std::string Exposition::take_text() {
  std::vector<prometheus::MetricFamily> families;
  families.reserve(families_.size());
  for (auto& [name, family] : families_) families.push_back(std::move(family));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace sparkwatch
