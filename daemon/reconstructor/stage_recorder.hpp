#pragma once

#include "events/events.hpp"
#include "model/stage.hpp"

// Writes task and stage events into a Stage. Any of them can be missing, late or repeated.
namespace sparkwatch {

// Created on first mention.
StageAttempt& attempt_of(Stage& stage, int32_t number);

void record_submission(Stage& stage, const events::StageInfo& info);
void record_completion(Stage& stage, const events::StageInfo& info);
void record_task_start(Stage& stage, const events::TaskStart& start);
// `counts_for_sql` is false once the stage's execution has been reported.
void record_task_end(Stage& stage, const events::TaskEnd& end, bool counts_for_sql);
// Its tasks so far then count for no later execution that takes the stage up again.
void forget_sql_metrics(Stage& stage);

}  // namespace sparkwatch
