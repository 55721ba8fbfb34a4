#include "detectors/tasks/slow_hosts.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "detectors/tasks/chance.hpp"
#include "detectors/tasks/slow_tasks.hpp"

namespace sparkwatch {
namespace {

// All that speaks against one machine.
struct HostEvidence {
  SlowHost host;
  double surprise = 0;
  int64_t wall_ms = 0;
  int64_t worst_excess_ms = -1;
  uint64_t partitions = 0;
};

}  // namespace

void HostHistory::add_query(Inspection& inspection) {
  constexpr double kLeastSurprise = 2;
  constexpr size_t kMostSuspects = 16;
  std::multimap<const StageAttempt*, int32_t> reported;  // with the executors
  for (const SlowGroup& group : inspection.slow_groups()) {
    for (const HostSpeed& speed : group.slow_hosts) reported.emplace(&group.ref.attempt, speed.machine.executor);
  }
  for (const StageRef& ref : inspection.stages()) {
    std::vector<HostSpeed> speeds = compare_hosts(inspection, ref);
    if (speeds.empty()) continue;
    ComparedStage stage{ref.stage.id, ref.attempt.number, wall_ms(ref.attempt), std::ssize(speeds), {}};
    std::erase_if(speeds, [&](const HostSpeed& speed) { return speed.surprise < kLeastSurprise; });
    std::ranges::stable_sort(speeds, std::greater(), &HostSpeed::surprise);
    speeds.resize(std::min(speeds.size(), kMostSuspects));
    const auto [first, last] = reported.equal_range(&ref.attempt);
    for (const HostSpeed& speed : speeds) {
      const auto is_it = [&](const auto& each) { return speed.machine.includes(inspection.run(), each.second); };
      stage.suspects.push_back({speed, std::any_of(first, last, is_it)});
    }
    stages_.push_back(std::move(stage));
  }
}

std::vector<SlowHost> HostHistory::slow_hosts(const RunInspection& inspection) {
  std::erase_if(stages_,
                [&](const ComparedStage& stage) { return !inspection.outline().has(stage.id, stage.attempt); });
  constexpr int32_t kWholeHost = -1;
  std::map<std::pair<std::string_view, int32_t>, HostEvidence> by_machine;
  int64_t all_wall_ms = 0;
  int64_t machines = 0;
  for (const ComparedStage& stage : stages_) {
    all_wall_ms += stage.wall_ms;
    machines = std::max(machines, stage.machines);
    std::set<const HostEvidence*> counted;  // under a Union, a stage compares a machine once for each input
    for (const auto& [speed, reported] : stage.suspects) {
      const Machine machine = speed.machine;
      HostEvidence& evidence = by_machine[{inspection.run().executors[machine.executor].host,
                                           machine.whole_host ? kWholeHost : machine.executor}];
      if (!counted.insert(&evidence).second) continue;
      SlowHost& host = evidence.host;
      ++host.stages;
      host.reported_stages += reported ? 1 : 0;
      host.tasks += speed.tasks;
      host.task_ms += speed.task_ms;
      host.excess_ms += speed.excess_ms;
      evidence.surprise += speed.surprise;
      evidence.wall_ms += stage.wall_ms;
      evidence.partitions |= speed.partitions;
      if (speed.excess_ms <= evidence.worst_excess_ms) continue;
      evidence.worst_excess_ms = speed.excess_ms;
      host.machine = machine;
      host.worst_stage = stage.id;
      host.worst_attempt = stage.attempt;
    }
  }

  constexpr double kFalseAlarmRate = 0.001;
  // A cache keeps a costly partition on one host, where it is slow in every stage.
  constexpr int kLeastPartitions = 3;
  std::vector<SlowHost> slow;
  for (const auto& [key, evidence] : by_machine) {
    // Any host of a busy cluster is slow now and then.
    if (3 * evidence.wall_ms < all_wall_ms || std::popcount(evidence.partitions) < kLeastPartitions) continue;
    const double surprise = combined_surprise(evidence.surprise, evidence.host.stages, compared_stages());
    const bool is_on_slow_host =
        !slow.empty() && slow.back().machine.includes(inspection.run(), evidence.host.machine.executor);
    if (!is_on_slow_host && is_significant(surprise, machines, kFalseAlarmRate)) slow.push_back(evidence.host);
  }
  std::ranges::stable_sort(slow, std::greater(), &SlowHost::excess_ms);
  return slow;
}

}  // namespace sparkwatch
