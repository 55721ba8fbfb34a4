#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/plan.hpp"
#include "model/units.hpp"

// How much a query did, and whether two amounts differ by enough to matter.
namespace sparkwatch {

enum class Measure : uint8_t {
  time,
  task_time,
  tasks,
  input_bytes,
  input_rows,
  shuffle_bytes,
  spill_bytes,
  peak_rows,
  output_rows,
  skewed_rows,
  skewed_bytes
};

struct MeasureInfo {
  Measure measure;
  std::string_view key;  // in JSON
  std::string_view label;
  Unit unit;
  int64_t least_change;  // over all the runs of a query
  bool is_load;          // what the job is given to do, as opposed to what comes of it
  bool adds_up;          // across queries
};

constexpr auto kMeasures = std::to_array<MeasureInfo>({
    {Measure::time, "time_ms", "time", Unit::ms, 2 * kSecondMs, false, true},
    {Measure::task_time, "task_time_ms", "task time", Unit::ms, 5 * kSecondMs, false, true},
    {Measure::tasks, "tasks", "tasks", Unit::count, 10, true, true},
    {Measure::input_bytes, "input_bytes", "input", Unit::bytes, kMiB, true, true},
    {Measure::input_rows, "input_rows", "rows read", Unit::count, 1000, true, true},
    {Measure::shuffle_bytes, "shuffle_bytes", "shuffle", Unit::bytes, kMiB, true, true},
    {Measure::spill_bytes, "disk_spill_bytes", "spill", Unit::bytes, kMiB, false, true},
    {Measure::peak_rows, "peak_rows", "peak rows", Unit::count, 1000, true, false},
    {Measure::output_rows, "output_rows", "rows out", Unit::count, 10, false, false},
    {Measure::skewed_rows, "skewed_rows", "skewed rows", Unit::count, 100'000, true, false},
    {Measure::skewed_bytes, "skewed_bytes", "skewed bytes", Unit::bytes, 4 * kMiB, true, false},
});

constexpr const MeasureInfo& info_of(Measure measure) { return kMeasures.at(static_cast<size_t>(measure)); }

// In the order of kMeasures. Empty where none was reported.
using MeasureTotals = std::array<std::optional<int64_t>, kMeasures.size()>;

// The figures of some runs of a query, added up.
class Workload {
 public:
  // In which whatever adds up is zero so far.
  static Workload of_runs(int64_t runs);
  static Workload of_totals(int64_t runs, const MeasureTotals& totals);

  void add(Measure measure, int64_t value);
  void raise(Measure measure, int64_t value);
  Workload& operator+=(const Workload& other);

  [[nodiscard]] int64_t runs() const { return runs_; }
  // Empty if no run reported it.
  [[nodiscard]] std::optional<int64_t> total(Measure measure) const;
  [[nodiscard]] std::optional<int64_t> mean(Measure measure) const;

 private:
  struct Sum {
    int64_t value = 0;
    int64_t runs = 0;
  };

  int64_t runs_ = 0;
  std::array<Sum, kMeasures.size()> sums_{};
};

enum class Trend : uint8_t { level, down, up };

// Of the mean of some runs. It is level unless it moved by a fifth, and by `least_change`.
Trend trend_of(const MeasureInfo& info, std::optional<int64_t> before, std::optional<int64_t> after, int64_t runs);

}  // namespace sparkwatch
