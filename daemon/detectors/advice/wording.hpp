#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "plan/spark_settings.hpp"

// Phrases that summaries and advice share.
namespace sparkwatch {

// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items);

// "`a`, `b`", or `otherwise` if there are no names. A long list is cut.
std::string named(std::span<const std::string> names, std::string_view otherwise);

// "`orders`", or `otherwise` if the name is unknown.
std::string named(const std::string& name, std::string_view otherwise);

// "`lead` set `key=8` (now 2) and `other=true` `rest`". A present value is shown only if the log gives it.
Advice advise_setting(std::string_view lead, const std::vector<Proposal>& proposals, std::string_view rest = "");

// The same for `factor` times the memory. Where the log does not give its size, no new size is made up.
Advice advise_more_memory(std::string_view lead, const SparkSettings& settings, const SparkSetting& memory,
                          int64_t factor, std::string_view rest = "");

// A host name or an executor id from the log, cut down to what is safe in an alert.
std::string short_name(const std::string& name);

// "Stream `orders`", or the start of its id if it has no name.
std::string stream_title(const std::string& name, const std::string& id);

// Whatever this run lacks to let executors go after they have been idle for that long.
Advice advise_dynamic_allocation(std::string_view lead, const SparkSettings& settings,
                                 int64_t idle_timeout_ms = kMinuteMs);

// Expressions for the evidence: whole, without ids.
std::string joined(std::span<const std::string_view> expressions);

}  // namespace sparkwatch
