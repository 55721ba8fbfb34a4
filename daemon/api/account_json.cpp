#include "api/account_json.hpp"

#include "model/units.hpp"

namespace sparkwatch {
namespace {

double seconds(int64_t ms) { return static_cast<double>(ms) / kSecondMs; }

std::optional<int64_t> if_known(int64_t bytes) { return bytes > 0 ? std::optional(bytes) : std::nullopt; }

template <size_t Size>
void write_parts(JsonWriter& json, const std::array<const char*, Size>& names, const std::array<int64_t, Size>& ms) {
  json.begin_object();
  for (size_t at = 0; at < Size; ++at) json.key(names[at]).value(seconds(ms[at]));
  json.end_object();
}

}  // namespace

JsonWriter& add_account(JsonWriter& json, const Account& account) {
  json.member("lost_seconds", seconds(account.lost_ms)).member("lost_core_seconds", seconds(account.lost_core_ms));
  json.key("account")
      .begin_object()
      .member("allocated_core_seconds", seconds(account.allocated_core_ms))
      .member("busy_core_seconds", seconds(account.busy_core_ms));
  write_parts(json.key("idle_core_seconds"), kIdleNames, account.idle_core_ms);
  write_parts(json.key("busy_core_seconds_by_use"), kBusyNames, account.busy_parts_ms);
  json.member("peak_cores", account.peak_cores)
      .member("allocated_gib_seconds",
              account.executor_heap_bytes > 0 ? std::optional(account.allocated_gib_seconds) : std::nullopt)
      .member("executor_heap_bytes", if_known(account.executor_heap_bytes))
      .member("peak_heap_bytes", if_known(account.memory_peak.heap_bytes))
      .member("peak_resident_bytes", if_known(account.memory_peak.resident_bytes))
      .member("memory_samples", account.memory_peak.samples)
      .member("cost", account.cost)
      .member("lost_cost", account.cost_of(account.lost_core_ms))
      .member("currency", account.cost ? std::optional(account.currency) : std::nullopt);
  json.key("scaling").begin_array();
  for (const Scaled& scaled : account.scaling) {
    json.begin_object()
        .member("cores", scaled.cores)
        .member("seconds", seconds(scaled.ms))
        .member("core_seconds", seconds(scaled.core_ms))
        .end_object();
  }
  return json.end_array().end_object();
}

}  // namespace sparkwatch
