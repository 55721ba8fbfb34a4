#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sparkwatch {

// Why an allocated core ran no task.
enum class Idle : uint8_t { no_job, driver, few_tasks, tail, scheduling };
constexpr std::array kIdleNames{"no_job", "driver", "few_tasks", "tail", "scheduling"};

// What a core that ran a task was doing. `overhead` lies between a task's launch and finish, outside its run time.
enum class Busy : uint8_t { cpu, gc, fetch_wait, overhead, failed, other };
constexpr std::array kBusyNames{"cpu", "gc", "fetch_wait", "overhead", "failed", "other"};

// The most memory that one executor was seen to use. These are samples, so the true peak can be higher.
struct MemoryPeak {
  int64_t heap_bytes = 0;
  int64_t resident_bytes = 0;  // of the JVM and its Python workers; logged only if process tree metrics are on
  int64_t samples = 0;

  void include(const MemoryPeak& other);
};

// The run on another number of cores, by the replay.
struct Scaled {
  int64_t cores = 0;
  int64_t ms = 0;
  int64_t core_ms = 0;
};

// What the configuration says that capacity costs.
struct Prices {
  double core_hour = 0;
  double gib_hour = 0;
  std::string currency = "USD";
};

// Where a run's cores went, and what its findings' fixes would save together.
struct Account {
  int64_t allocated_core_ms = 0;  // the sum of the next two
  int64_t busy_core_ms = 0;
  std::array<int64_t, kIdleNames.size()> idle_core_ms{};
  std::array<int64_t, kBusyNames.size()> busy_parts_ms{};  // they add up to `busy_core_ms`
  int64_t peak_cores = 0;

  double allocated_gib_seconds = 0;
  int64_t executor_heap_bytes = 0;  // that the largest executor asked for; 0 if the log does not say
  MemoryPeak memory_peak;
  std::string currency;
  std::optional<double> cost;  // only with prices in the configuration

  int64_t lost_ms = 0;
  int64_t lost_core_ms = 0;
  std::vector<Scaled> scaling;  // by ascending cores, with the run's own among them

  void set_cost(const Prices& prices);
  // The part of `cost` that goes with this much core time.
  [[nodiscard]] std::optional<double> cost_of(int64_t core_ms) const;
  [[nodiscard]] int64_t idle(Idle reason) const { return idle_core_ms.at(static_cast<size_t>(reason)); }
  [[nodiscard]] int64_t busy(Busy part) const { return busy_parts_ms.at(static_cast<size_t>(part)); }
};

}  // namespace sparkwatch
