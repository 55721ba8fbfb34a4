#include "detectors/advice/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/expressions.hpp"

namespace sparkwatch {

std::string listed(std::span<const std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.first(items.size() - 1), ", "), items.back());
}

std::string named(std::span<const std::string> names, std::string_view otherwise) {
  constexpr size_t kMostNames = 5;
  if (names.empty()) return std::string(otherwise);
  const std::string shown = fmt::format("`{}`", fmt::join(names.first(std::min(names.size(), kMostNames)), "`, `"));
  return names.size() <= kMostNames ? shown : fmt::format("{} and {} more", shown, names.size() - kMostNames);
}

std::string named(const std::string& name, std::string_view otherwise) {
  return name.empty() ? std::string(otherwise) : "`" + name + "`";
}

Advice advise_setting(std::string_view lead, const std::vector<Proposal>& proposals, std::string_view rest) {
  std::vector<std::string> assignments;
  std::vector<ProposedSetting> settings;
  for (const auto& [setting, present] : proposals) {
    assignments.push_back(
        fmt::format("`{}={}`{}", setting.key, setting.value, present ? " (now " + *present + ")" : ""));
    settings.push_back(setting);
  }
  return {fmt::format("{}{}set {}{}", lead, lead.empty() ? "" : " ", listed(assignments), rest), std::move(settings)};
}

Advice advise_more_memory(std::string_view lead, const SparkSettings& settings, const SparkSetting& memory,
                          int64_t factor, std::string_view rest) {
  const std::optional<int64_t> present = settings.given(memory);
  if (!present) return fmt::format("{} raise `{}` to {} times its current value{}", lead, memory.key, factor, rest);
  return advise_setting(lead, {settings.propose(memory, *present * factor)}, rest);
}

std::string short_name(const std::string& name) {
  constexpr size_t kLongestHostName = 253;
  const size_t end = name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:");
  return name.substr(0, std::min(end, kLongestHostName));
}

std::string stream_title(const std::string& name, const std::string& id) {
  return "Stream " + (name.empty() ? short_name(id.substr(0, id.find('-'))) : named(name, ""));
}

Advice advise_dynamic_allocation(std::string_view lead, const SparkSettings& settings, int64_t idle_timeout_ms) {
  std::vector<Proposal> changes;
  if (!settings.is_on(spark::kDynamicAllocation)) {
    changes.push_back(settings.propose(spark::kDynamicAllocation, 1));
    // Without a limit it would ask for an executor for each waiting task.
    const Run& run = settings.run;
    changes.push_back(settings.propose(
        spark::kMaxExecutors, std::max<int64_t>(run.account.peak_cores / std::max(run.executors.back().cores, 1), 1)));
    if (!settings.is_on(spark::kShuffleService) && !settings.is_on(spark::kShuffleTracking) && run.spark_at_least(3, 0))
      changes.push_back(settings.propose(spark::kShuffleTracking, 1));
  }
  if (settings[spark::kMinExecutors] > 0) changes.push_back(settings.propose(spark::kMinExecutors, 0));
  if (settings[spark::kIdleTimeout] * kSecondMs > idle_timeout_ms)
    changes.push_back(settings.propose(spark::kIdleTimeout, idle_timeout_ms / kSecondMs));
  if (changes.empty())
    return fmt::format(
        "{} unpersist what is no longer read and use a shuffle service, since dynamic allocation keeps an executor "
        "that holds cached data or shuffle files",
        lead);
  return advise_setting(lead, changes);
}

std::string joined(std::span<const std::string_view> expressions) {
  return without_ids(fmt::to_string(fmt::join(expressions, ", ")));
}

}  // namespace sparkwatch
