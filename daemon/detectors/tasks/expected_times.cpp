#include "detectors/tasks/expected_times.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "detectors/tasks/chance.hpp"

namespace sparkwatch {

int64_t scaled_ms(int64_t ms, double factor) {
  return static_cast<int64_t>(std::min(static_cast<double>(ms) * factor, 0x1p50));
}

ExpectedTimes::ExpectedTimes(const Inspection& inspection, const Tasks& successes)
    : run_(inspection.run()), typical_(typical_of(successes)) {
  fit_shuffle_bytes(successes);
  measure_warm_up(successes, static_cast<int64_t>(inspection.limit(kStragglerWarmUp)));
}

double ExpectedTimes::work_ratio(const Task& task) const {
  const double plain = typical_.data_ratio(task);
  const double more_bytes = ratio(task.volume.shuffle_read_bytes, typical_.bytes) - 1;
  return work_per_byte_ratio_ > 0 && more_bytes > 0 ? std::max(plain, 1 + work_per_byte_ratio_ * more_bytes) : plain;
}

int64_t ExpectedTimes::ms(const Task& task) const { return scaled_ms(typical_.ms, std::max(work_ratio(task), 1.0)); }

bool ExpectedTimes::shows_speed(const Task& task) const {
  return typical_.rows > 0 ? task.volume.rows_in() > typical_.rows / 4 : task.volume.bytes_in() >= typical_.bytes / 4;
}

int64_t ExpectedTimes::warm_up_ms(const Task& task) const {
  if (!is_first_wave(task)) return 0;
  return std::max(first_wave_ms_ - ms(task), is_on_new_executor(task) ? new_executor_ms_ : 0);
}

// Shuffle bytes understate a hot key: it compresses well, and every block has a fixed size on top. Where the larger
// tasks are the slower ones beyond doubt, the stage itself shows how much work more bytes stand for.
void ExpectedTimes::fit_shuffle_bytes(const Tasks& successes) {
  constexpr double kLarger = 1.25;
  constexpr size_t kLeastLargerTasks = 5;
  constexpr double kFalseAlarmRate = 1e-4;
  if (typical_.bytes == 0) return;
  std::vector<float> larger_times;
  std::vector<double> slopes;
  for (const Task* task : successes) {
    const double size = ratio(task->volume.shuffle_read_bytes, typical_.bytes);
    if (size < kLarger) continue;
    larger_times.push_back(static_cast<float>(time_of(*task)));
    slopes.push_back((ratio(time_of(*task), typical_.ms) - 1) / (size - 1));
  }
  if (slopes.size() < kLeastLargerTasks) return;
  std::vector<float> times;
  times.reserve(successes.size());
  for (const Task* task : successes) times.push_back(static_cast<float>(time_of(*task)));
  std::ranges::sort(times);
  std::ranges::sort(larger_times);
  if (is_significant(surprise_at_ranks(times, larger_times), 1, kFalseAlarmRate))
    work_per_byte_ratio_ = median(std::move(slopes));
}

// A stage's first tasks on each executor load classes, compile code and start Python, so they are compared with each
// other. On a new executor they also wait for the JVM itself, which varies more.
void ExpectedTimes::measure_warm_up(const Tasks& successes, int64_t allowed_ms) {
  for (const Task* task : successes) {
    const Timestamp finish = task->launched_at + time_of(*task);
    Timestamp& first = first_finish_.try_emplace(task->executor, finish).first->second;
    first = std::min(first, finish);
  }
  std::vector<int64_t> first_wave;
  std::vector<int64_t> on_new_executors;
  for (const Task* task : successes) {
    if (!is_first_wave(*task)) continue;
    first_wave.push_back(time_of(*task));
    if (is_on_new_executor(*task)) on_new_executors.push_back(time_of(*task));
  }
  const auto usual = [](std::vector<int64_t> times) -> std::optional<int64_t> {
    if (times.size() < 2) return std::nullopt;
    times.erase(std::ranges::max_element(times));
    return median(std::move(times));
  };
  first_wave_ms_ = usual(std::move(first_wave)).value_or(0);
  const int64_t others = usual(std::move(on_new_executors)).value_or(allowed_ms);
  new_executor_ms_ = std::max(others - typical_.ms, std::min(2 * others, allowed_ms));
}

bool ExpectedTimes::is_first_wave(const Task& task) const {
  const auto first = first_finish_.find(task.executor);
  return first == first_finish_.end() || task.launched_at < first->second;
}

bool ExpectedTimes::is_on_new_executor(const Task& task) const {
  return task.launched_at - run_.executors[task.executor].first_task_at < kSecondMs;
}

double slowest_by_chance(const Tasks& successes, const ExpectedTimes& expected) {
  constexpr size_t kLeastTasks = 20;
  constexpr double kQuartileInSigmas = 0.6745;
  constexpr double kMostRatio = 10;
  std::vector<double> logs;
  for (const Task* task : successes) {
    if (expected.shows_speed(*task))
      logs.push_back(std::log(ratio(std::max<int64_t>(time_of(*task), 1), expected.ms(*task))));
  }
  if (logs.size() < kLeastTasks) return 1;
  std::ranges::sort(logs);
  const double below = logs[logs.size() / 2] - logs[logs.size() / 4];
  const double above = logs[logs.size() * 3 / 4] - logs[logs.size() / 2];
  // A crowd of slow tasks widens only one side, as does one of small tasks.
  const double sigma = std::min((below + above) / 2, 1.5 * std::min(below, above)) / kQuartileInSigmas;
  // About one stage in a hundred has a task further out.
  const double sigmas = std::sqrt(2 * std::log(10 * static_cast<double>(logs.size())));
  return std::min(std::exp(sigma * sigmas), kMostRatio);
}

}  // namespace sparkwatch
