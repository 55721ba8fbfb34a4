#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "model/task.hpp"

namespace sparkwatch {

class Database;

// Figures are doubles so that no log can make their sums overflow.
struct IndexedRun {
  Timestamp started_at = 0;
  double allocated_core_ms = 0;
  double busy_core_ms = 0;
  double lost_core_ms = 0;
  double cost = 0;
  uint32_t key_bits = 0;  // enough to tell it from a run of its job that started at the same time
  bool priced = false;
  bool failed = false;
  bool regressed = false;
};

struct IndexedJob {
  std::string labels;  // as stored
  std::string currency;
  std::vector<IndexedRun> runs;  // oldest first, and at least one
};

// The few figures of every run that rank the jobs, in memory. Adding up a million takes milliseconds here, and seconds
// in SQLite. Any thread may use it.
class RunIndex {
 public:
  using Jobs = std::map<int64_t, IndexedJob>;  // by their id in the database
  struct Change {
    bool removes = false;
    int64_t job = 0;
    IndexedRun run;
    std::string currency;
    std::string labels;
  };

  explicit RunIndex(Database& database);

  // Has this connection note each change that it makes to a run from now on.
  static void track_changes(Database& database);
  // Take them at the end of a transaction, and apply them once it has committed.
  static std::vector<Change> take_changes(Database& database);
  void apply(const std::vector<Change>& changes);

  void read(const std::function<void(const Jobs&)>& work) const;

 private:
  mutable std::mutex mutex_;
  Jobs jobs_;
};

}  // namespace sparkwatch
