#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "api/page_json.hpp"
#include "model/finding.hpp"
#include "report/spool.hpp"

namespace sparkwatch {

// What is known of one application for the one-file report. Its texts lie in a spool.
struct ArchivedRun {
  struct Query {
    int64_t duration_ms = 0;
    Spool::Extent members;
    Spool::Extent stages;
    Spool::Extent page;
    FindingTotals findings;
  };
  struct Item {
    Severity severity = Severity::info;
    int64_t lost_ms = -1;
    int64_t query_key = 0;
    Spool::Extent json;
  };

  uint64_t key = 0;
  int64_t duration_ms = 0;
  ApplicationRow row;
  std::vector<Item> findings;        // worst first
  std::map<int64_t, Query> queries;  // by key
};

// Writes the report's data: the worst of everything, up to limits that keep the file quick to open and fit to send.
void write_archive(std::vector<ArchivedRun> applications, const Spool& texts, const Sink& write);

}  // namespace sparkwatch
