#pragma once

#include <cstdint>

namespace sparkwatch {

// Milliseconds since the epoch. In the model it is always the driver's clock.
using Timestamp = int64_t;

enum class TaskOutcome : uint8_t { succeeded, failed, killed };

// What a task attempt read, wrote and spilled.
struct TaskVolume {
  int64_t input_bytes = 0;
  int64_t input_rows = 0;
  int64_t shuffle_read_bytes = 0;
  int64_t shuffle_read_rows = 0;
  int64_t shuffle_write_bytes = 0;
  int64_t memory_spill_bytes = 0;
  int64_t disk_spill_bytes = 0;

  [[nodiscard]] int64_t bytes_in() const { return input_bytes + shuffle_read_bytes; }
  [[nodiscard]] int64_t rows_in() const { return input_rows + shuffle_read_rows; }

  TaskVolume& operator+=(const TaskVolume& other) {
    input_bytes += other.input_bytes;
    input_rows += other.input_rows;
    shuffle_read_bytes += other.shuffle_read_bytes;
    shuffle_read_rows += other.shuffle_read_rows;
    shuffle_write_bytes += other.shuffle_write_bytes;
    memory_spill_bytes += other.memory_spill_bytes;
    disk_spill_bytes += other.disk_spill_bytes;
    return *this;
  }
};

// One attempt at one partition. A stage can hold a million of these, hence the narrow fields.
struct Task {
  static constexpr int32_t kNotCounted = -1;

  Timestamp launched_at = 0;
  TaskVolume volume;
  int32_t duration_ms = 0;  // launch to finish, as the driver saw it
  int32_t run_ms = 0;
  int32_t cpu_ms = 0;
  int32_t gc_ms = 0;
  int32_t fetch_wait_ms = 0;
  int32_t slot_free_ms = 0;  // how long the slot that it took had been free
  int32_t index = 0;         // within the stage attempt; retries and speculative copies share it
  int32_t partition = 0;
  int32_t executor = 0;              // into Application::executors
  int32_t metric_row = kNotCounted;  // into Stage::metrics
  uint16_t overlap_ms = 0;           // its slot was given to the next task this long before its finish was logged
  TaskOutcome outcome = TaskOutcome::succeeded;
  bool speculative = false;

  [[nodiscard]] Timestamp finished_at() const { return launched_at + duration_ms; }
  [[nodiscard]] bool succeeded() const { return outcome == TaskOutcome::succeeded; }
};

}  // namespace sparkwatch
