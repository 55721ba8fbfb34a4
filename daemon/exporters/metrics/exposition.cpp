#include "exporters/metrics/exposition.hpp"

#include <prometheus/text_serializer.h>

namespace sparkwatch {

void Exposition::add(const Family& family, double value, const Labels& labels, const Labels& more_labels) {
  using Type = prometheus::MetricType;
  add_sample(family, family.name.ends_with("_total") ? Type::Counter : Type::Gauge,
             {.counter = {value}, .gauge = {value}}, labels, more_labels);
}

void Exposition::add_histogram(const Family& family, prometheus::ClientMetric collected, const Labels& labels) {
  add_sample(family, prometheus::MetricType::Histogram, std::move(collected), labels, {});
}

void Exposition::add_sample(const Family& family, prometheus::MetricType type, prometheus::ClientMetric sample,
                            const Labels& labels, const Labels& more_labels) {
  const auto [entry, is_new] = families_.try_emplace(family.name);
  prometheus::MetricFamily& series = entry->second;
  if (is_new) {
    series.name = "sparkwatch_" + std::string(family.name);
    series.help = family.help;
    series.type = type;
  }
  // A user's label gives way to the metric's own in the way that Prometheus has it.
  for (const auto& [name, text] : labels)
    sample.label.push_back({more_labels.contains(name) ? "exported_" + name : name, text});
  for (const auto& [name, text] : more_labels) sample.label.push_back({name, text});
  series.metric.push_back(std::move(sample));
}

std::string Exposition::take_text() {
  std::vector<prometheus::MetricFamily> families;
  families.reserve(families_.size());
  for (auto& [name, family] : families_) families.push_back(std::move(family));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace sparkwatch
