#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "detectors/inspection.hpp"
#include "detectors/reuse/places.hpp"
#include "plan/fingerprints.hpp"

namespace sparkwatch {

// A result that later queries of a run computed again.
struct RepeatedResult {
  struct Repeat {
    std::string place;
    std::vector<AvoidableWork> earlier_stages;  // that work only for the result
    std::vector<AvoidableWork> last_stages;     // that give the result and go on to use it
  };

  std::string operator_name;  // empty for function calls and RDDs
  bool is_rdd = false;
  std::string rdd_call_site;
  Subjects subjects;
  int64_t rows = 0;
  std::string first_place;
  // The least that its last stage took in a query that did little else in it.
  std::optional<double> last_stage_ms;
  std::vector<Repeat> repeats;

  // What a cache would save in one repeat, after the cost of the cache itself. Nothing if it would hardly pay.
  [[nodiscard]] std::vector<AvoidableWork> saved_in(const Repeat& repeat) const;
};

// Remembers the latest results of a run's queries, and notes those that are computed again.
class ResultLedger {
 public:
  // Of a query that is not `costly`, only the writes matter.
  void add_query(Inspection& inspection, bool costly);
  // By fingerprint. Repeats whose stages have left the outline are forgotten.
  const std::map<uint64_t, RepeatedResult>& repeats_in(const RunOutline& outline);

 private:
  struct Computed {
    std::shared_ptr<const std::string> place;
    std::optional<double> last_stage_ms;
    std::string rdd_call_site;
  };

  void add_plan(Inspection& inspection);
  void add_rdds(const Inspection& inspection);
  // Whether an earlier query computed it.
  bool remember(uint64_t fingerprint, std::optional<double> last_stage_ms);
  RepeatedResult& add_repeat(uint64_t fingerprint, RepeatedResult::Repeat repeat);

  ResultFingerprints fingerprints_;
  std::shared_ptr<const std::string> place_;  // of the query being added
  std::unordered_map<uint64_t, Computed> computed_;
  std::deque<uint64_t> oldest_first_;
  std::map<uint64_t, RepeatedResult> repeated_;
};

}  // namespace sparkwatch
