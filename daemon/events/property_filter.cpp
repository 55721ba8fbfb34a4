#include "events/property_filter.hpp"

#include <algorithm>

#include "plan/redaction_settings.hpp"
#include "plan/spark_settings.hpp"

namespace sparkwatch::events {

bool PropertyFilter::keeps(std::string_view key) const {
  const auto is_it = [&](const auto& setting) { return setting.first == key; };
  return is_tuning_setting(key) || mapped_.contains(key) || std::ranges::any_of(kRedactionSettings, is_it);
}

}  // namespace sparkwatch::events
