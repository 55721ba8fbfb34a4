#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/finding_table.hpp"
#include "store/run_table.hpp"

// Whether an application went well, for a scheduler that has just run it.
namespace sparkwatch {

struct ApplicationVerdict {
  enum class Outcome : uint8_t {
    unknown,  // no run of it has been read, or its findings have expired
    running,  // or its findings are not all in yet
    failed,
    findings,
    incomplete,  // it has none, but its log cannot show that all was well
    clean,
  };

  Outcome outcome = Outcome::unknown;
  std::string summary;
  std::vector<StoredRun> attempts;      // the latest first, which is the one judged
  FindingTally tally;                   // of every severity
  std::vector<StoredFinding> findings;  // the worst of those that count
};

const char* name_of(ApplicationVerdict::Outcome outcome);

// A finding counts if it is at least this severe, and is not accepted.
ApplicationVerdict judge_application(Database& database, const std::string& application_id, Severity min_severity);

std::string verdict_json(const ApplicationVerdict& verdict);

}  // namespace sparkwatch
