// usage: replay_time STAGES TASKS
// Outlines a made-up query and prices a fix of each stage's slowest task. Prints the seconds that this takes, and the
// milliseconds that the fixes save.
#include <fmt/format.h>

#include <chrono>
#include <functional>
#include <queue>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "model/stage.hpp"
#include "replay/savings.hpp"

namespace sparkwatch {
namespace {

constexpr int32_t kCores = 2000;
constexpr Timestamp kStart = 1'000'000;
constexpr int32_t kUsualMs = 1000;

// Its first task is a hundred times as long as the rest, which vary by half.
Stage skewed_stage(int32_t id, int32_t tasks, Timestamp submitted_at, std::mt19937& chance) {
  StageAttempt attempt{.planned_tasks = tasks, .status = Status::completed, .submitted_at = submitted_at};
  std::priority_queue<Timestamp, std::vector<Timestamp>, std::greater<>> free_at(
      std::greater<>(), std::vector<Timestamp>(std::min(tasks, kCores / 2), submitted_at));
  std::uniform_int_distribution<int32_t> usual(kUsualMs / 2, kUsualMs * 3 / 2);
  for (int32_t index = 0; index < tasks; ++index) {
    const Task& task = attempt.tasks.emplace_back(
        Task{.launched_at = free_at.top(), .duration_ms = index == 0 ? 100 * kUsualMs : usual(chance), .index = index});
    free_at.pop();
    free_at.push(task.finished_at());
    attempt.latest_event_at = std::max(attempt.latest_event_at, task.finished_at());
  }
  Stage stage{.id = id, .partitions = tasks};
  stage.attempts.push_back(std::move(attempt));
  return stage;
}

// Two at a time, side by side.
std::vector<Stage> skewed_stages(int32_t count, int32_t tasks) {
  std::mt19937 chance(static_cast<unsigned>(count));
  std::vector<Stage> stages;
  Timestamp submitted_at = kStart;
  for (int32_t id = 0; id < count; ++id) {
    if (id > 0 && id % 2 == 0) submitted_at = stages.back().attempts.front().latest_event_at + kUsualMs;
    stages.push_back(skewed_stage(id, tasks, submitted_at, chance));
  }
  return stages;
}

int64_t saved_ms(std::span<const Stage> stages) {
  Run run;
  run.cores.push_back({kStart, kCores});
  std::vector<StageOutline> outlines;
  std::vector<Fix> fixes;
  Timestamp end = kStart;
  for (const Stage& stage : stages) {
    end = std::max(end, stage.attempts.front().latest_event_at);
    outlines.push_back(outline_of(run, 0, stage, stage.attempts.front(), end, groups_for_each_of(stages.size()), {0}));
    fixes.push_back({.stages = {{.stage_id = stage.id, .evened_out = {{0, kUsualMs}}}}});
  }
  int64_t saved = 0;
  for (const Saving& saving : share_savings(Schedule(run, {kStart, end}, outlines), fixes)) saved += saving.ms;
  return saved;
}

}  // namespace
}  // namespace sparkwatch

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() != 2) return 2;
  const auto stages = sparkwatch::skewed_stages(std::stoi(words[0]), std::stoi(words[1]));
  const auto start = std::chrono::steady_clock::now();
  const int64_t saved = sparkwatch::saved_ms(stages);
  fmt::print("{} {}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), saved);
} catch (const std::exception&) {
  return 2;
}
