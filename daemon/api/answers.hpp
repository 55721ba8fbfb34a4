#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "pipeline/notification_rule.hpp"
#include "store/finding_table.hpp"
#include "store/run_table.hpp"

// The JSON that docs/api.md describes, for HTTP and for the one-file report.
namespace sparkwatch {

// Its message is for the person who followed the link.
class NotKept : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string cursor_text(const Cursor& cursor);

std::string findings_answer(Database& database, const FindingFilter& filter);
std::string applications_answer(Database& database, const RunFilter& filter);
std::string runs_answer(Database& database, const RunFilter& filter);

// These throw NotKept. A finding that is stored takes the place of `key`.
std::string application_answer(Database& database, const NotificationRule& rule, uint64_t run_key);
std::string query_answer(Database& database, const NotificationRule& rule, uint64_t run_key, int64_t key,
                         const std::string& finding_id = {});

}  // namespace sparkwatch
