#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "detectors/impact.hpp"
#include "detectors/inspect.hpp"
#include "detectors/recurrence.hpp"

namespace sparkwatch {

struct Candidate;

// Each micro-batch is an execution of its own, mostly too short to judge. So a stream's faults are added up over its
// latest batches, and each fault is one finding that later batches update.
class StreamLedger {
 public:
  // The findings that this batch raised or changed.
  std::vector<Finding> inspect_batch(const Subject& batch);

 private:
  struct Fault {
    std::map<int64_t, Impact> recent;  // by batch number
    Recurrence batches;
    Severity severity = Severity::info;
    int64_t worst_batch = 0;
  };
  struct Stream {
    std::map<int64_t, int64_t> recent_durations;  // by batch number
    std::map<std::string, Fault> faults;          // by finding id
    Timestamp latest_batch_at = 0;
  };

  Stream& stream_of(const Query& batch);
  static bool record(Fault& fault, const Stream& stream, const Subject& batch, Candidate& candidate);

  std::map<std::string, Stream> streams_;
};

}  // namespace sparkwatch
