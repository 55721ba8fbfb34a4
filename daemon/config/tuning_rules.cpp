#include "config/tuning_rules.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "text/manual.hpp"

namespace sparkwatch {
namespace {

constexpr std::string_view kOverrideExample = R"(overrides:
  - app_name: 'nightly-.*'
    severity: {warning_loss: 10m}
    detectors:
      spill: {enabled: false})";

ConfigKeys threshold_keys(std::span<const Threshold* const> thresholds, std::map<const Threshold*, double>& values) {
  ConfigKeys keys;
  for (const Threshold* threshold : thresholds) {
    const double current = values.contains(threshold) ? values.at(threshold) : threshold->standard;
    keys.push_back(
        {threshold->name, std::string(threshold->meaning), threshold_setting(threshold->type, current),
         [threshold, &values](const YamlValue& value) { values[threshold] = read_number(value, threshold->type); }});
  }
  return keys;
}

}  // namespace

ConfigKeys TuningRules::settings_of(Rule& rule) {
  ConfigKeys detectors;
  for (const Detector* detector : all_detectors()) {
    ConfigKeys keys = threshold_keys(detector->thresholds, rule.thresholds);
    const bool enabled = !rule.enabled.contains(detector) || rule.enabled.at(detector);
    keys.insert(keys.begin(), {"enabled", "", fmt::to_string(enabled), [detector, &rule](const YamlValue& value) {
                                 rule.enabled[detector] = read_flag(value);
                               }});
    detectors.push_back({.key = detector->kind, .help = std::string(detector->title), .members = std::move(keys)});
  }
  return {{.key = "severity",
           .help = "How much lost time makes a warning or a critical finding, for every detector.",
           .members = threshold_keys(severity_thresholds(), rule.thresholds)},
          {.key = "detectors",
           .help = "Each detector's switch and thresholds. `sparkwatch explain KIND` says how they are used.",
           .members = std::move(detectors)}};
}

ConfigKeys TuningRules::settings() {
  ConfigKeys keys = settings_of(common_);
  keys.push_back({.key = "overrides",
                  .help = "Changes to `severity` and `detectors` for some jobs. `app_name` is an RE2 regular "
                          "expression that must match the whole of spark.app.name, or of the `app_name` "
                          "label on alerts. Later entries win.",
                  .shown = "[]",
                  .read =
                      [this](const YamlValue& list) {
                        for (const YamlValue& item : list.items()) read_override(item);
                      },
                  .example = kOverrideExample});
  keys.push_back(accept_key(accepted_));
  return keys;
}

void TuningRules::read_override(const YamlValue& item) {
  Rule rule;
  ConfigKeys keys = settings_of(rule);
  keys.push_back({.key = "app_name", .read = [&](const YamlValue& value) {
                    rule.pattern = std::make_shared<const RE2>(read_pattern(value));
                  }});
  read_settings(item, keys);
  if (!rule.pattern) item.fail("an override needs `app_name`");
  overrides_.push_back(std::move(rule));
}

Tuning TuningRules::tuning_for(const Run& run) const {
  Tuning tuning;
  const auto apply = [&](const Rule& rule) {
    for (const auto& [threshold, value] : rule.thresholds) tuning.changed[threshold] = value;
    for (const auto& [detector, enabled] : rule.enabled) {
      tuning.disabled.erase(detector);
      if (!enabled) tuning.disabled.insert(detector);
    }
  };
  apply(common_);
  for (const Rule& rule : overrides_) {
    if (RE2::FullMatch(run.name, *rule.pattern) || RE2::FullMatch(run.job.app_name(), *rule.pattern)) apply(rule);
  }
  // A team may well write the name that the job gives itself.
  for (const std::string& name : {run.job.app_name(), run.name}) {
    const auto found = accepted_.find(name);
    if (found != accepted_.end())
      tuning.accepted.insert(tuning.accepted.end(), found->second.begin(), found->second.end());
  }
  return tuning;
}

}  // namespace sparkwatch
