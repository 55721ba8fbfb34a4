#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "detectors/recurrence.hpp"
#include "model/query.hpp"

namespace sparkwatch {

// What lies behind a finding that stands for several queries.
struct Recurred {
  int64_t worst_query = 0;     // the key of the query that its words are about
  std::optional<Finding> own;  // its occurrence in the query under review, if that has one
};

// Makes one finding of a problem that queries of one shape have again and again. It has the id of the first occurrence,
// the words and the severity of the worst, and the costs of all.
class LoopLedger {
 public:
  // Rewrites one review of a query whose shape is set. An occurrence counts for good only in a `final` one. Returns the
  // findings that stand for more than this query, by id.
  std::map<std::string, Recurred> fold(const Run& run, const Query& query, bool final, std::vector<Finding>& findings,
                                       std::vector<std::string>& withdrawn);

 private:
  struct Problem {
    std::string id;
    Recurrence occurrences;
    int64_t worst_query = 0;
    Timestamp latest_at = 0;
    Timestamp observed_at = 0;  // of the latest occurrence that was bad enough to be told again

    void add(const Finding& finding, const Query& query);
    [[nodiscard]] Finding finding() const;
  };
  struct Alias {
    uint64_t problem = 0;
    std::string id;  // under which it was reported
  };
  struct OpenQuery {
    std::unordered_map<std::string, Alias> aliases;  // by the id that the detectors gave
    std::unordered_map<uint64_t, uint64_t> alike;    // how many of its findings fit each description
  };

  void assign_ids(OpenQuery& open, const Run& run, const Query& query, const std::vector<Finding>& findings) const;
  void forget_oldest();

  std::unordered_map<uint64_t, Problem> problems_;
  std::map<int64_t, OpenQuery> open_;  // by query key
};

}  // namespace sparkwatch
