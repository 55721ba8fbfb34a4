#pragma once

#include <string>
#include <string_view>

#include "api/json_writer.hpp"
#include "model/plan.hpp"
#include "model/run.hpp"
#include "model/stage.hpp"
#include "model/text.hpp"

// The members that `analyze --format json` and the pages have in common. Each adds them to the open object.
namespace sparkwatch {

JsonWriter& add_node(JsonWriter& json, const Node& node);
JsonWriter& add_edges(JsonWriter& json, const Plan& plan);
JsonWriter& add_stage(JsonWriter& json, const StageSummary& stage);
JsonWriter& add_run_members(JsonWriter& json, const Run& run);

}  // namespace sparkwatch
