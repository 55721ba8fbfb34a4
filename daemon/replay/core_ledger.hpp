#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/account.hpp"
#include "model/run_charts.hpp"
#include "model/task.hpp"

namespace sparkwatch {

// Adds up a run's core time as its events pass, in memory that does not grow with the run. Events may come a little
// out of the order of their times.
class CoreLedger {
 public:
  // Each of these takes a change, which is negative when something ends.
  void change_executor(Timestamp time, int32_t executor, int32_t cores) {
    add({time, executor, cores, What::executor});
  }
  void change_running(Timestamp time, int32_t executor, int32_t cores) { add({time, executor, cores, What::running}); }
  void change_queries(Timestamp time, int32_t queries) { add({time, 0, queries, What::queries}); }
  // The cores that all tasks of the running stages would need at once, and those that the unfinished ones would.
  void change_planned(Timestamp time, int32_t cores) { add({time, 0, cores, What::planned}); }
  void change_unfinished(Timestamp time, int32_t cores) { add({time, 0, cores, What::unfinished}); }

  // For the split of busy time.
  void add_task(const Task& task, int32_t cpus);
  // A task's launch is known only from its end, so changes must be kept open for longer.
  void expect_late_changes() { most_unsorted_ = size_t{1} << 17; }

  // Sets the account's core times, up to `end`, and the same over time.
  void fill(Account& account, CoreSeries& series, Timestamp end) const;

 private:
  enum class What : uint8_t { executor, running, queries, planned, unfinished };
  struct Change {
    Timestamp time = 0;
    int32_t executor = 0;
    int32_t amount = 0;
    What what = What::executor;
  };
  struct ExecutorUse {
    int64_t cores = 0;
    int64_t running = 0;
    bool was_added = false;

    // One that the log never announced is taken to have had just what it used.
    [[nodiscard]] int64_t allocated() const;
    [[nodiscard]] int64_t busy() const;
  };
  // The cluster at one time, and the sums up to then.
  struct Totals {
    Timestamp time = 0;
    std::vector<ExecutorUse> executors;
    int64_t allocated = 0;
    int64_t busy = 0;
    int64_t queries = 0;
    int64_t planned = 0;
    int64_t unfinished = 0;
    CoreTimes core_ms{};

    // The sums at equal steps from when the first core came. When they are too many, the step doubles.
    std::vector<CoreTimes> samples;
    Timestamp sampled_from = 0;
    int64_t step_ms = 10;
    Timestamp horizon = 0;  // the run lasts at least until then, so samples that it would thin out are not taken

    void advance(Timestamp to);
    void take_samples(Timestamp to);
    void charge_until(Timestamp to);
    void apply(const Change& change);
  };

  void add(const Change& change);

  Totals totals_;
  std::vector<Change> unsorted_;
  size_t most_unsorted_ = 2048;
  std::array<double, kBusyNames.size()> task_parts_ms_{};
};

}  // namespace sparkwatch
