#pragma once

#include "model/application.hpp"
#include "model/plan.hpp"
#include "model/stage.hpp"
#include "report/json_writer.hpp"

// The members that `analyze --format json` and the pages have in common. Each adds them to the open object.
namespace sparkwatch {

JsonWriter& add_node(JsonWriter& json, const Node& node);
JsonWriter& add_edges(JsonWriter& json, const Plan& plan);
JsonWriter& add_stage(JsonWriter& json, const StageSummary& stage);
JsonWriter& add_application(JsonWriter& json, const Application& application);

}  // namespace sparkwatch
