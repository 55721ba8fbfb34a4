#pragma once

#include "api/json_writer.hpp"
#include "model/plan.hpp"

namespace sparkwatch {

// Adds what the operator works on to the open object: its table, columns, keys and filters, as its role has them.
void add_operator_arguments(JsonWriter& json, const Node& node);

}  // namespace sparkwatch
