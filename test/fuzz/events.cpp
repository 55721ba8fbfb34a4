// A log's text, through the decoder, the Reconstructor and every detector.
#include <cmath>

#include "harness.hpp"
#include "memory_source.hpp"
#include "model/units.hpp"
#include "pipeline/log_analysis.hpp"

namespace sparkwatch::fuzz {
namespace {

class CheckingReceiver : public LogReceiver {
 public:
  void on_review(const Review& review) override {
    for (const Finding& finding : review.findings) {
      require(!finding.id.empty() && !finding.summary.empty(), "a finding has an id and a summary");
      require(detector_for(finding.kind) != nullptr, "a finding is of a known kind");
      const double lost = finding.lost_seconds.value_or(0);
      require(std::isfinite(lost) && lost >= 0, "lost time is a number that a counter can take");
    }
  }
  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& line, Position /*position*/) override {
    require(line.line > 0, "lines count from one");
  }
};

// A short log seldom passes the standard floors, and most of a detector's code lies beyond them.
Tuning without_floors(const Run& /*run*/) {
  Tuning tuning;
  for (const Detector* detector : all_detectors()) {
    for (const Threshold* threshold : detector->thresholds) {
      tuning.changed[threshold] = threshold->type == Threshold::Type::factor ? 1 : 0;
    }
  }
  return tuning;
}

void check(std::string_view text) {
  const auto source = std::make_shared<MemorySource>();
  source->bytes = text;
  const LogLocation log{.source = source, .path = "log"};
  AnalysisOptions options;
  if (text.size() % 2 == 0) options.tuning = without_floors;
  CheckingReceiver receiver;
  LogAnalysis analysis(log, options, receiver);
  analysis.reader().refresh(list_files(log));
  try {
    analysis.advance({.bytes = kGiB, .gap_policy = GapPolicy::finish});
  } catch (const NotALog&) {
    return;
  }
  analysis.review_silence(60 * kMinuteMs);
  analysis.close();
}

}  // namespace
}  // namespace sparkwatch::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sparkwatch::fuzz::check(sparkwatch::fuzz::as_text(data, size));
  return 0;
}
