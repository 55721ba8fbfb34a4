#include "model/query.hpp"

#include "model/units.hpp"

namespace sparkwatch {

bool Query::is_quick_command() const {
  // A micro-batch is wrapped in an execution that starts no stage, however long it takes.
  return stages.empty() && (wraps_failure || (status == Status::completed && (batch || duration_ms() < kSecondMs)));
}

std::optional<std::string_view> property(const Run& run, const Query& query, std::string_view key) {
  for (const Properties* properties : {&query.properties, &run.properties}) {
    if (const auto found = properties->find(key); found != properties->end()) return found->second;
  }
  return std::nullopt;
}

const Job& job_of(const Run& run, const Query& query) { return query.own_job ? *query.own_job : run.job; }

const std::string& owner(const Run& run, const Query& query) { return query.user.empty() ? run.user : query.user; }

}  // namespace sparkwatch
