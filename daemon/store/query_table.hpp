#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "api/query_keeper.hpp"

// Writes the applications and queries that the pages show.
namespace sparkwatch {

class Database;

void save_application(Database& database, const PageContext& context, int64_t query_count, Timestamp now);

// Compresses its page, which is best done before a transaction begins.
KeptChange packed(KeptChange change);
// Empty if the bytes are damaged.
std::string unpacked_page(std::string_view bytes);

struct QueryOwner {
  uint64_t run_key = 0;
  const std::string& app_name;
  Timestamp history_before = 0;  // a query that ended earlier is as old as its end, and any other is new
  Timestamp now = 0;
};

// Takes packed changes. Call it after saving the findings, since a query that has one is never dropped.
void save_queries(Database& database, const QueryOwner& owner, std::span<const KeptChange> changes);

}  // namespace sparkwatch
