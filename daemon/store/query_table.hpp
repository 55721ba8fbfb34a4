#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "model/stage.hpp"

// The queries that the pages list or show.
namespace sparkwatch {

class Database;

// A stage attempt on the timeline. Here and below, `start_ms` counts from the run's start.
struct StageRow {
  int32_t id = 0;
  int32_t attempt = 0;
  std::string name;
  Status status = Status::running;
  int64_t start_ms = 0;
  int64_t duration_ms = 0;
  int64_t task_count = 0;
};

struct QueryRow {
  int64_t key = 0;
  std::optional<int64_t> id;
  std::optional<int64_t> job_id;
  std::optional<int64_t> batch;
  std::string description;
  Status status = Status::running;
  int64_t start_ms = 0;
  int64_t duration_ms = 0;
  int64_t shuffle_bytes = 0;
  int64_t spill_bytes = 0;
};

struct StoredQuery {
  QueryRow row;
  bool has_page = false;
  FindingTally findings;
  int64_t lost_ms = 0;  // by its root findings
};

struct QueryChange {
  enum class Action : uint8_t { put, drop_page, drop };

  Action action = Action::put;
  QueryRow row;  // only its key, unless it is put
  std::vector<StageRow> stages;
  std::string page;  // compressed; empty for a query that is only listed
  Timestamp latest_event_at = 0;
};

std::string compressed_page(std::string_view page);
// Empty if the bytes are damaged.
std::string decompressed_page(std::string_view bytes);

// A query that shows a finding is never dropped, so save the findings first. In a full state, the oldest queries go
// first, and this one counts as `age_ms` old.
void change_query(Database& database, uint64_t run_key, const QueryChange& change, int64_t age_ms);
// For a query that an alert may link to: in a full state it outlasts the others of its day.
void renew_query(Database& database, uint64_t run_key, int64_t key);

bool has_page(Database& database, uint64_t run_key, int64_t key);
std::optional<StoredQuery> load_query(Database& database, uint64_t run_key, int64_t key);
std::vector<int64_t> load_slowest_keys(Database& database, uint64_t run_key, size_t limit);
// In order of their start.
std::vector<StageRow> load_stages(Database& database, uint64_t run_key, int64_t key);
std::string load_page(Database& database, uint64_t run_key, int64_t key);
// Whatever findings it shows.
void drop_page(Database& database, uint64_t run_key, int64_t key);

}  // namespace sparkwatch
