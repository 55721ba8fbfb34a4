#pragma once

#include "api/json_writer.hpp"
#include "model/run.hpp"

namespace sparkwatch {

// Adds `tasks`, `median_task` and `hosts` to the open object: a bounded sample that keeps the outliers. Tasks that have
// not ended are taken to have run until `now`.
void add_task_sample(JsonWriter& json, const Run& run, const StageAttempt& attempt, Timestamp now);

}  // namespace sparkwatch
