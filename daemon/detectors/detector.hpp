#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/depends_on.hpp"
#include "model/finding.hpp"

namespace sparkwatch {

// A limit that users can change. Sizes are in bytes and durations in milliseconds; a share lies in 0..1.
struct Threshold {
  enum class Type : uint8_t { size, duration, count, factor, share };

  std::string_view name;
  Type type;
  double standard;
  std::string_view meaning;
};

struct Acceptance;
class Inspection;
class RunInspection;
struct Run;
struct Stream;
struct Tuning;

// Judges one run as a whole. It lives as long as the run is read, so what it remembers must be bounded.
class RunCheck {
 public:
  virtual ~RunCheck() = default;
  // As each query ends, while its plan and its tasks are at hand.
  virtual void watch_query(Inspection& /*inspection*/) {}
  // As a stream reports a micro-batch, or that it is idle. True asks for the run to be judged now.
  virtual bool watch_stream(const Run& /*run*/, const Stream& /*stream*/, const Tuning& /*tuning*/) { return false; }
  // At the log's end, and now and then before it.
  virtual void conclude(RunInspection& inspection) = 0;
};

template <typename Check>
std::unique_ptr<RunCheck> new_check() {
  return std::make_unique<Check>();
}

// When a finding is only the effect of another, its root.
struct CauseRule {
  // Of the effect to the root.
  enum class Relation : uint8_t { same_stage, same_node, at_or_above, above, same_executor, reads_its_cache };

  std::string_view cause;  // of the effect; empty for any
  std::string_view root_kind;
  std::string_view root_cause;  // empty for any
  Relation relation;
};

template <DependsOn kAnswer>
DependsOn always(const Finding& /*finding*/, bool /*query_failed*/) {
  return kAnswer;
}

// All that is true of one kind of finding.
struct Detector {
  std::string_view kind;
  std::string_view name;          // on the pages
  std::string_view title;         // one line
  std::string_view checks;        // the condition; Markdown, like the next five
  std::string_view details = {};  // exceptions and method, which only `explain` prints
  std::string_view hurts;
  std::string_view fix;
  std::string_view before;  // an example of the fault
  std::string_view after;   // the same example, fixed
  std::span<const Threshold* const> thresholds = {};
  void (*check)(Inspection&) = nullptr;  // of stages and queries
  std::unique_ptr<RunCheck> (*new_run_check)() = nullptr;
  // The first that fits applies. Only a root notifies, so a kind that notifies must have only such kinds as roots.
  std::span<const CauseRule> effect_of = {};
  bool never_intended = false;    // so a large loss can be critical
  bool notifies = false;          // by default
  bool always_notifies = false;   // whatever it lost, and whatever `alerts.kinds` says
  bool about_slow_tasks = false;  // of one stage attempt, whose task times the pages then show
  DependsOn (*depends_on)(const Finding& finding, bool query_failed) = always<DependsOn::nothing>;
};

std::span<const Detector* const> all_detectors();
const Detector* detector_for(std::string_view kind);
std::set<std::string> kinds_that_notify();

// How much lost time makes a warning or a critical finding, for every detector.
std::span<const Threshold* const> severity_thresholds();

// Where one application's limits differ from the standard ones.
struct Tuning {
  std::map<const Threshold*, double> changed;
  std::set<const Detector*> disabled;
  std::vector<std::shared_ptr<const Acceptance>> accepted;  // for its `app_name`

  [[nodiscard]] double operator[](const Threshold& threshold) const {
    const auto found = changed.find(&threshold);
    return found == changed.end() ? threshold.standard : found->second;
  }
};

}  // namespace sparkwatch
