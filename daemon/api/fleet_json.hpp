#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/fleet.hpp"

namespace sparkwatch {

constexpr size_t kMostRunsOfJob = 200;

// One job with its latest runs. The first throws NotKept.
std::string job_answer(Database& database, uint64_t key);
std::string job_answer(Database& database, const FleetJob& job, const std::vector<JobRun>& runs);

std::string problems_answer(Database& database, Timestamp observed_since, size_t limit);

// For the API, which has a route of its own for a job's runs.
std::string jobs_answer(const Fleet& fleet);
std::string jobs_answer(Database& database, const FleetFilter& filter);

// The same with each job's runs and their findings, piece by piece.
void write_jobs_report(Database& database, const Fleet& fleet, const std::vector<std::string>& unread,
                       const std::function<void(std::string_view)>& write);

}  // namespace sparkwatch
