#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "pipeline/follower.hpp"

namespace sparkwatch::test {

// What a store would hold: like the real one, it passes over what is replayed below a log's mark.
struct Heard {
  std::vector<std::string> lines;  // one for each final review and each stage, with all their figures
  std::map<std::string, Finding> findings;
  int readings = 0;
  int64_t skipped_lines = 0;
  std::string identity;
  Position mark;
  std::vector<std::string> gaps;
  bool finished = false;
};

class MemoryRegistry : public LogRegistry {
 public:
  std::vector<KnownLog> known_logs(const std::string& /*directory*/) override { return {}; }
  void on_scan(const std::string& /*directory*/, const std::vector<std::string>& /*added*/,
               const std::vector<std::string>& /*removed*/) override {}
  std::unique_ptr<FollowReceiver> open(const LogKey& log) override;

  Heard heard(const std::string& name);
  // False if the condition has not held after a minute.
  bool wait_for(const std::string& name, const std::function<bool(const Heard&)>& condition);

 private:
  class Receiver;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Heard> logs_;
};

// A log whose slices the test gives by hand.
class FollowedLog {
 public:
  FollowedLog(const std::string& path, Layout layout) : location_{local_source(), path, layout} {}

  // Takes slices until it has caught up.
  Slice::Next poll();
  Heard heard() { return registry_.heard("log"); }

  WatchOptions watching;

 private:
  LogLocation location_;
  AnalysisOptions analysis_;
  MemoryRegistry registry_;
  MemoryBudget budget_;
  Follower::Context context_{watching, analysis_, registry_, budget_};
  std::optional<Follower> follower_;
  std::optional<uint64_t> finished_;
};

Heard read_whole(const std::string& path, Layout layout = Layout::single);

}  // namespace sparkwatch::test
