#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "detectors/detector.hpp"
#include "model/finding.hpp"
#include "model/job.hpp"

namespace sparkwatch {

// A job's finding that its team has decided to live with. An empty table or column stands for any.
struct Acceptance {
  std::string app_name;
  Labels labels;
  std::string kind;
  std::string table;
  std::string column;
  std::string reason;
  Timestamp ends_at = INT64_MAX;  // on the logs' clock, so that a run is judged alike whenever it is read
};

// Gives the findings their job's name, and gives those that are accepted, and their effects, the reason.
void apply_acceptances(std::span<Finding> findings, const Job& job, const Tuning& tuning, Timestamp logged_at);

// The item of the configuration's `accept` list for this finding, as one line of YAML with an empty reason.
std::string acceptance_yaml(const Finding& finding);

}  // namespace sparkwatch
