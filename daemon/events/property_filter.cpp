#include "events/property_filter.hpp"

#include "plan/spark_settings.hpp"

namespace sparkwatch::events {

bool PropertyFilter::keeps(std::string_view key) const { return is_tuning_setting(key) || mapped_.contains(key); }

}  // namespace sparkwatch::events
