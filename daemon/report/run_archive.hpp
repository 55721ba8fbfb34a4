#pragma once

#include <functional>
#include <span>
#include <string>

#include "store/database.hpp"
#include "store/verdicts.hpp"

namespace sparkwatch {

// Of two logs of one run.
bool goes_further(const Run& run, const Run& copy);

// What the daemon's state would know of some logs, in a temporary database, for `jobs` and `backtest`.
class RunArchive {
 public:
  // Of several logs of one run, the one that goes furthest counts.
  void add(const Run& run, const std::string& log_path, std::span<const Finding> findings = {});
  // Once all are added: judges each run by its job's history.
  void judge(const AnalysisOptions& options, const std::function<void(const RunVerdict&)>& hear = {});
  void read(const std::function<void(Database&)>& work);

 private:
  Database database_{Database::Temporary{}};
};

}  // namespace sparkwatch
