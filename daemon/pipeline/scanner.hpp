#pragma once

#include <array>
#include <atomic>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/scheduler.hpp"
#include "watcher/discovery.hpp"

namespace sparkwatch {

// Lists one watched directory again and again, keeps its WatchedLogs, and asks the scheduler to check the ones that
// are new or may have changed.
class Scanner {
 public:
  Scanner(std::string directory, size_t index, Scheduler& scheduler);

  // Until the scheduler stops.
  void run();

  // From any thread.
  [[nodiscard]] Source& source() const { return *source_; }
  [[nodiscard]] Timestamp last_new_log() const { return last_new_log_; }

 private:
  struct Rotation {
    std::vector<WatchedLog*> remaining;
    int64_t budget = 0;  // in files; a log of many parts overdraws it, and later scans pay that back
  };
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Logs = std::unordered_map<std::string, WatchedLog, NameHash, std::equal_to<>>;

  struct ListedLog {
    std::string name;
    LogLocation location;
    uint64_t version = 0;
  };

  struct Listing {
    std::vector<ListedLog> changes;
    std::vector<std::string> added;
    bool saw_any = false;
    bool root_failed = false;
  };

  // A log that the last scan listed as it was before.
  struct Unchanged {
    uint64_t fingerprint = 0;  // of its path and version
    WatchedLog* log = nullptr;
  };

  bool scan(std::set<std::string>& errors);
  void load_known_logs(SteadyTime now);
  Listing list(SteadyTime now, std::set<std::string>& errors);
  std::vector<std::string> forget_missing(const Listing& listing, SteadyTime now);
  WatchedLog& entry_for(std::string name, SteadyTime now);
  void schedule_change(ListedLog listed, SteadyTime now);
  void recheck(SteadyTime now);

  std::string directory_;
  size_t index_;
  Scheduler& scheduler_;
  std::shared_ptr<Source> source_;
  Discovery discovery_;
  Logs logs_;
  std::set<std::string> unlisted_folders_;  // see LogRegistry::on_scan
  // In the listing's order, which seldom changes. Looking each log up by name is most of the cost of a large scan.
  std::vector<Unchanged> unchanged_;
  bool has_loaded_ = false;
  bool has_reported_ = false;
  Rotation finished_;
  Rotation dormant_;
  std::atomic<Timestamp> last_new_log_ = 0;
  SteadyTime swept_at_;
  SteadyTime rechecked_at_;
  std::array<SteadyTime::duration, 2> listing_times_{};  // the latest two, so that one stall does not set the pace
};

}  // namespace sparkwatch
