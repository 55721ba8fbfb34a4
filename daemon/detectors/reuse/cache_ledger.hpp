#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "detectors/inspection.hpp"
#include "detectors/reuse/places.hpp"
#include "detectors/run_inspection.hpp"

namespace sparkwatch {

// A cached DataFrame or RDD, and how much of it has been read.
struct Cache {
  struct Column {
    std::string plan_name;  // can hold literals
    std::string name;       // may be sent elsewhere; empty if nobody named it
    bool is_read = false;
    bool is_needed = false;  // to compute the cache
    int32_t stage_id = -1;   // where its function calls ran
    int64_t calls = 0;
  };
  struct FillingStage {
    AvoidableWork work;
    int64_t rows = 0;
    int64_t calls = 0;
    bool is_last = false;
  };

  std::string place;      // of the query that filled it
  std::string call_site;  // of the RDD, or else of that query
  std::optional<int64_t> plan_id;
  std::vector<std::string> tables;
  int64_t rows = 0;
  int64_t reads = 0;            // the one that filled it too
  std::vector<Column> columns;  // none if the log does not list them
  std::vector<FillingStage> stages;

  [[nodiscard]] std::vector<std::string> column_names(bool read) const;
  [[nodiscard]] int64_t unread_columns() const;
  // What filling it would save without those.
  [[nodiscard]] std::vector<AvoidableWork> work_on_unread_columns() const;
};

// Follows a run's latest caches. Stages say which are read, and plans which of their columns.
class CacheLedger {
 public:
  void add_query(Inspection& inspection);
  // The caches that pass the test, grouped by where they were filled, so that a loop's are together. None unless the
  // log shows every read that there will be.
  [[nodiscard]] std::map<std::string, std::vector<const Cache*>> settled(
      const RunInspection& inspection, const std::function<bool(const Cache&)>& test) const;

 private:
  std::map<int64_t, Cache> caches_;  // by RDD id
  int64_t forgotten_up_to_ = -1;
  bool has_failed_query_ = false;
};

}  // namespace sparkwatch
