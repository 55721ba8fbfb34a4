#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "exporters/labels.hpp"

namespace sparkwatch {

// An alert as Alertmanager is told of it.
struct Notice {
  // These numbers are stored.
  enum class Ending : uint8_t { lapse = 0, clean_run = 1, retracted = 2 };

  Labels labels;
  Labels annotations;
  Timestamp starts_at = 0;
  Timestamp ends_at = 0;
  Ending ending = Ending::lapse;
};

// A finding that keeps an alert up.
struct Support {
  uint64_t finding = 0;
  uint64_t run_key = 0;
  Timestamp observed_at = 0;
  uint64_t silent_stage = 0;  // while the finding is provisional
};

// What the policy remembers of one problem, also for a while after its alert has ended. The notice's times are on the
// policy's clock, and the others on the logs'.
struct Alert {
  Notice notice;
  Job job;
  std::string kind;  // empty for the rate cap's summary
  Severity severity = Severity::info;
  uint64_t subject = 0;          // the query whose clean run ends it
  std::vector<Support> support;  // the latest few
  uint64_t occurrence = 0;       // the execution that showed it last
  Timestamp observed_at = 0;
  Timestamp cleared_at = 0;  // when the latest clean run began
  int64_t period_ms = 0;     // the longest gap between recurrences
  bool capped = false;       // held, but not sent
  int64_t stands_for = 0;    // capped alerts, if this is the summary
};

// A notice in one Alertmanager's outbox.
struct Delivery {
  Notice notice;
  bool owed = true;          // the peer has not yet heard that it fires
  Timestamp held_until = 0;  // a whole hold from when the peer first heard
  Timestamp due_at = 0;      // not stored: after a restart everything is due
};

}  // namespace sparkwatch
