#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "detectors/inspect.hpp"
#include "detectors/stream_ledger.hpp"
#include "pipeline/receiver.hpp"
#include "reconstructor/reconstructor.hpp"

namespace sparkwatch {

// Runs the detectors when a stage completes and again when its execution ends, and tells the receiver what they found
// and what they take back.
class Reviewer : public Reconstructor::Observer {
 public:
  Reviewer(Run& run, const AnalysisOptions& options, LogReceiver& receiver)
      : run_(run), options_(options), receiver_(receiver) {}

  void move_to(Position position) { position_ = position; }
  void skip(const SkippedLine& line);
  bool review_silence(Query& query, const Silence& silence);

  void on_stage_completed(Query& query, const Stage& stage, const StageAttempt& attempt) override;
  void on_stage_settled(const StageSummary& stage) override;
  void on_query_closed(Query& query) override;

 private:
  // What has been said of an execution that is still open.
  struct Record {
    std::vector<Finding> raised;
    std::string shape;
  };

  [[nodiscard]] std::span<const Finding> raised_for(const Query& query) const;
  Subject subject(Query& query, const Tuning& tuning);
  void deliver(const Query& query, bool final, std::vector<Finding> findings, std::vector<std::string> withdrawn);

  Run& run_;
  const AnalysisOptions& options_;
  LogReceiver& receiver_;
  Position position_;
  std::unordered_map<const Query*, Record> records_;
  StreamLedger streams_;
};

}  // namespace sparkwatch
