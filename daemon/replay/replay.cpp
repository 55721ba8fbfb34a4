#include "replay/replay.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <optional>
#include <queue>
#include <unordered_map>

#include "replay/core_meter.hpp"
#include "replay/coverage.hpp"

namespace sparkwatch {
namespace {

template <typename Item>
using MinHeap = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

// Times are in milliseconds from the start of the schedule's period.
class Player {
 public:
  Player(const Schedule& schedule, const Scenario& scenario)
      : schedule_(schedule),
        scenario_(scenario),
        states_(schedule.steps.size()),
        skipped_(scenario.fix.driver_work),
        faster_(scenario.fix.faster_executors.begin(), scenario.fix.faster_executors.end()),
        meter_(0, scenario.fix.idle_timeout_ms, schedule.executor_cores) {
    link_steps();
    apply_stage_fixes();
  }

  Outcome play() {
    for (int32_t step = 0; step < std::ssize(states_); ++step) {
      if (states_[step].parents_left == 0) events_.push({offset(schedule_.steps[step].gap.to), Event::start, step});
    }
    outcome_.step_ms.resize(states_.size());
    while (!ended_ && !events_.empty()) {
      now_ = events_.top().time;
      meter_.advance(now_, std::max(held_, static_cast<double>(used_)), used_);
      while (!events_.empty() && events_.top().time <= now_) {
        const Event event = events_.top();
        events_.pop();
        handle(event);
      }
      launch_tasks();
    }
    outcome_.ms = std::llround(now_);
    outcome_.core_ms = std::llround(std::min(meter_.core_ms(), 0x1p60));
    return std::move(outcome_);
  }

 private:
  struct Event {
    enum What : uint8_t { start, cores, unpause, finish_tasks, complete };
    double time = 0;
    What what = start;
    int32_t step = 0;
    int32_t amount = 0;  // tasks, or the index of a change of cores

    bool operator>(const Event& other) const { return time != other.time ? time > other.time : amount > other.amount; }
  };
  struct State {
    boost::container::small_vector<int32_t, 2> children;
    int32_t parents_left = 0;
    const TaskGroups* tasks = nullptr;
    std::optional<TaskGroups> changed_tasks;
    size_t group = 0;
    int32_t launched = 0;  // of that group
    int32_t running = 0;
    int64_t least_cores = 0;
    double ready_at = 0;
    bool completed = false;
  };

  [[nodiscard]] double offset(Timestamp time) const { return static_cast<double>(time - schedule_.period.from); }

  void link_steps() {
    std::unordered_map<int32_t, int32_t> starts_with;
    for (const std::vector<int64_t>& series : scenario_.fix.side_by_side) {
      std::vector<int32_t> entries;
      for (const int64_t key : series) {
        if (const auto found = schedule_.query_entries.find(key); found != schedule_.query_entries.end())
          entries.push_back(found->second);
      }
      std::ranges::sort(entries);
      for (const int32_t entry : entries) {
        if (entry != entries.front()) starts_with[entry] = entries.front();
      }
    }
    for (int32_t step = 0; step < std::ssize(states_); ++step) {
      const auto moved = starts_with.find(step);
      const std::span<const int32_t> parents = moved == starts_with.end()
                                                   ? std::span<const int32_t>(schedule_.steps[step].parents)
                                                   : std::span<const int32_t>(&moved->second, 1);
      states_[step].parents_left = static_cast<int32_t>(parents.size());
      for (const int32_t parent : parents) states_[parent].children.push_back(step);
      if (const StageOutline* stage = schedule_.steps[step].stage) {
        states_[step].tasks = scenario_.with_query_fixes && stage->fixed_tasks ? &*stage->fixed_tasks : &stage->tasks;
        states_[step].least_cores =
            std::max(scenario_.fix.least_cores, scenario_.with_query_fixes ? stage->fixed_least_cores : 0);
      }
    }
  }

  void apply_stage_fixes() {
    std::unordered_map<int32_t, std::vector<const StageFix*>> by_step;
    for (const StageFix& fix : scenario_.fix.stages) {
      const auto found = schedule_.by_stage.find(stage_key(fix.stage_id, fix.attempt));
      if (found != schedule_.by_stage.end()) by_step[found->second].push_back(&fix);
    }
    for (const auto& [step, fixes] : by_step) {
      State& state = states_[step];
      state.tasks = &state.changed_tasks.emplace(with_fixes(*state.tasks, fixes));
      for (const StageFix* fix : fixes) state.least_cores = std::max(state.least_cores, fix->least_cores);
    }
  }

  void handle(const Event& event) {
    State& state = states_[event.step];
    const StageOutline* stage = schedule_.steps[event.step].stage;
    if (event.what == Event::complete || stage == nullptr) return complete(event.step);
    if (event.what == Event::start) {
      ++running_stages_;
      set_cores(event.step, 0);
      for (int32_t at = 1; at < std::ssize(stage->cores); ++at) {
        events_.push({now_ + static_cast<double>(stage->cores[at].from_ms), Event::cores, event.step, at});
      }
      queue_next_task(event.step, 1);
    } else if (event.what == Event::cores) {
      if (!state.completed) set_cores(event.step, event.amount);
    } else if (event.what == Event::unpause) {
      wait_for_slot(event.step);
    } else {
      used_ -= int64_t{event.amount} * stage->task_cpus;
      state.running -= event.amount;
    }
    const bool may_be_done = event.what == Event::start || event.what == Event::finish_tasks;
    if (may_be_done && state.running == 0 && state.group == state.tasks->size()) {
      events_.push({now_ + static_cast<double>(stage->closing_ms), Event::complete, event.step});
    }
  }

  void set_cores(int32_t step, int32_t at) {
    const StageOutline& stage = *schedule_.steps[step].stage;
    held_ = stage.cores[at].held * scenario_.cores_factor;
    const double usable = static_cast<double>(std::max<int64_t>(stage.cores[at].usable, states_[step].least_cores)) *
                          scenario_.cores_factor;
    usable_ = usable > 0 ? std::max<int64_t>(std::llround(usable), stage.task_cpus) : 0;
  }

  void complete(int32_t step) {
    State& state = states_[step];
    state.completed = true;
    running_stages_ -= schedule_.steps[step].stage != nullptr ? 1 : 0;
    outcome_.step_ms[step] = std::llround(now_ - state.ready_at);
    ended_ |= step + 1 == std::ssize(states_);
    for (const int32_t child : state.children) {
      if (--states_[child].parents_left > 0) continue;
      const Schedule::Step& next = schedule_.steps[child];
      const int64_t gap_ms = next.gap.ms() - skipped_.of(next.gap);
      if (running_stages_ == 0 && gap_ms > 0) held_ = next.gap_cores * scenario_.cores_factor;
      states_[child].ready_at = now_;
      events_.push({now_ + static_cast<double>(std::max<int64_t>(gap_ms, 0)), Event::start, child});
    }
  }

  // Slots go to the stages in the order in which they really did, whether the scheduler was FIFO or fair.
  void wait_for_slot(int32_t step) {
    const State& state = states_[step];
    waiting_.emplace(offset(schedule_.steps[step].stage->ran.from) + (*state.tasks)[state.group].launched_ms, step);
  }

  void queue_next_task(int32_t step, int32_t pauses) {
    const State& state = states_[step];
    if (state.group == state.tasks->size()) return;
    const double pause = static_cast<double>((*state.tasks)[state.group].pause_ms) * pauses;
    pause > 0 ? events_.push({now_ + pause, Event::unpause, step}) : wait_for_slot(step);
  }

  void launch_tasks() {
    while (!waiting_.empty()) {
      const int32_t step = waiting_.top().second;
      const int32_t cpus = schedule_.steps[step].stage->task_cpus;
      // With nothing left to happen, the executor that ran the task is missing from the log.
      const int64_t free = events_.empty() ? std::max<int64_t>((usable_ - used_) / cpus, 1) : (usable_ - used_) / cpus;
      if (free <= 0) return;
      waiting_.pop();
      State& state = states_[step];
      const TaskGroup& group = (*state.tasks)[state.group];
      // Far from its end, a large group runs as chains of tasks, so that the replay's time hardly grows with it.
      const int64_t left = group.count - state.launched;
      const auto chain = static_cast<int32_t>(std::max<int64_t>(left / (2 * std::max<int64_t>(usable_ / cpus, 1)), 1));
      const auto slots = static_cast<int32_t>(group.pause_ms > 0 ? 1 : std::min(free, left / chain));
      const auto faster = faster_.empty() ? faster_.end() : faster_.find(group.executor);
      const double ms = group.ms * (faster == faster_.end() ? 1 : faster->second);
      events_.push({now_ + ms * chain, Event::finish_tasks, step, slots});
      state.running += slots;
      used_ += int64_t{slots} * cpus;
      if ((state.launched += slots * chain) == group.count) {
        ++state.group;
        state.launched = 0;
      }
      queue_next_task(step, chain);
    }
  }

  const Schedule& schedule_;
  const Scenario& scenario_;
  std::vector<State> states_;
  Coverage skipped_;
  std::unordered_map<int32_t, double> faster_;
  CoreMeter meter_;
  MinHeap<Event> events_;
  MinHeap<std::pair<double, int32_t>> waiting_;
  double now_ = 0;
  double held_ = 0;
  int64_t usable_ = 0;
  int64_t used_ = 0;
  int32_t running_stages_ = 0;
  bool ended_ = false;
  Outcome outcome_;
};

}  // namespace

Outcome replay(const Schedule& schedule, const Scenario& scenario) { return Player(schedule, scenario).play(); }

}  // namespace sparkwatch
