#include "api/task_sample.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "detectors/tasks/peers.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kSampledTasks = 400;
constexpr size_t kOutliers = 40;  // by each measure

// Moves the tasks that measure most from `rest` to `sample`, and leaves the others in their order.
template <typename Measure>
void take_outliers(Tasks& rest, Tasks& sample, Measure measure) {
  Tasks most(std::min(kOutliers, rest.size()));
  const auto measures_more = [&](const Task* left, const Task* right) { return measure(*left) > measure(*right); };
  std::partial_sort_copy(rest.begin(), rest.end(), most.begin(), most.end(), measures_more);
  std::erase_if(most, [&](const Task* task) { return measure(*task) == 0; });
  std::ranges::sort(most);
  std::erase_if(rest, [&](const Task* task) { return std::ranges::binary_search(most, task); });
  sample.insert(sample.end(), most.begin(), most.end());
}

Tasks sample_of(const StageAttempt& attempt, size_t size) {
  Tasks rest;
  rest.reserve(attempt.tasks.size());
  for (const Task& task : attempt.tasks) rest.push_back(&task);
  if (rest.size() <= size) return rest;
  Tasks sample;
  take_outliers(rest, sample, time_of);
  take_outliers(rest, sample, [](const Task& task) { return task.volume.bytes_in(); });
  take_outliers(rest, sample, [](const Task& task) { return task.volume.rows_in(); });
  take_outliers(rest, sample,
                [](const Task& task) { return task.outcome == TaskOutcome::failed ? time_of(task) + 1 : 0; });
  const size_t spread = size - sample.size();
  for (size_t step = 0; step < spread; ++step) sample.push_back(rest[step * rest.size() / spread]);
  std::ranges::sort(sample);
  return sample;
}

std::vector<OpenTask> longest_running(const StageAttempt& attempt) {
  std::vector<OpenTask> running;
  for (const auto& [id, task] : attempt.open_tasks) running.push_back(task);
  std::ranges::sort(running, {}, [](const OpenTask& task) { return std::pair(task.launched_at, task.index); });
  running.resize(std::min(running.size(), kOutliers));
  return running;
}

}  // namespace

void add_task_sample(JsonWriter& json, const Run& run, const StageAttempt& attempt, Timestamp now) {
  std::set<int32_t> executors;
  const auto begin_task = [&](int32_t index, int64_t time_ms, int32_t executor, const char* outcome) -> JsonWriter& {
    executors.insert(executor);
    return json.begin_object()
        .member("index", index)
        .member("time_ms", time_ms)
        .member("executor", run.executors.at(executor).id)
        .member("outcome", outcome);
  };
  constexpr std::array kOutcomes{"succeeded", "failed", "killed"};
  const std::vector<OpenTask> running = longest_running(attempt);
  json.key("tasks").begin_array();
  for (const Task* task : sample_of(attempt, kSampledTasks - running.size())) {
    begin_task(task->index, time_of(*task), task->executor, kOutcomes.at(static_cast<size_t>(task->outcome)))
        .member("bytes", task->volume.bytes_in())
        .member("rows", task->volume.rows_in())
        .member("gc_ms", task->gc_ms)
        .member("spill_bytes", task->volume.memory_spill_bytes)
        .end_object();
  }
  // Spark kills the attempts that outlast their stage, and logs that only afterwards.
  const bool has_ended = attempt.status != Status::running;
  for (const OpenTask& task : running) {
    const int64_t time_ms = std::max<int64_t>((has_ended ? attempt.latest_event_at : now) - task.launched_at, 0);
    begin_task(task.index, time_ms, task.executor, has_ended ? "killed" : "running").end_object();
  }
  const Typical typical = typical_of(successes_of(attempt));
  json.end_array().key("median_task").begin_object();
  json.member("time_ms", typical.ms).member("bytes", typical.bytes).member("rows", typical.rows).end_object();
  json.key("hosts").begin_object();
  for (const int32_t index : executors) json.key(run.executors[index].id).value(run.executors[index].host);
  json.end_object();
}

}  // namespace sparkwatch
