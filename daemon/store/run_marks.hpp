#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/task.hpp"
#include "watcher/position.hpp"

namespace sparkwatch {

class Database;

// How much of a run is recorded, from whichever of its logs.
struct RunMark {
  Position end;                          // everything before it
  bool closed = false;                   // and what closing the log there yields
  std::optional<int64_t> earlier_bytes;  // the stored size of the parts before that of `end`

  bool operator==(const RunMark&) const = default;
};

// The key of the run with this `Run::identity`, wherever its log lies.
uint64_t key_of_run(Database& database, const std::string& identity);

RunMark load_mark(Database& database, uint64_t run_key);
void save_mark(Database& database, uint64_t run_key, const RunMark& mark);

// Forgets the runs whose last log went before `cutoff`.
void forget_runs_without_logs(Database& database, Timestamp cutoff);

}  // namespace sparkwatch
