#pragma once

#include <string>
#include <string_view>

#include "api/json_writer.hpp"
#include "model/finding.hpp"
#include "store/finding_table.hpp"
#include "store/run_table.hpp"

namespace sparkwatch {

std::string finding_json(const Finding& finding);

// With what the pages need besides.
void write_finding(JsonWriter& json, const StoredFinding& stored, const StoredRun& run,
                   std::string_view alert_note = {});

}  // namespace sparkwatch
