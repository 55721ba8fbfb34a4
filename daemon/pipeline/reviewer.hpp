#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "detectors/inspect.hpp"
#include "detectors/loop_ledger.hpp"
#include "detectors/run_judge.hpp"
#include "detectors/stream_ledger.hpp"
#include "pipeline/receiver.hpp"
#include "pipeline/stage_backlog.hpp"
#include "pipeline/summariser.hpp"
#include "reconstructor/reconstructor.hpp"

namespace sparkwatch {

// Runs the detectors when a stage completes and again when its execution ends, and tells the receiver what they found
// and what they take back.
class Reviewer : public Reconstructor::Observer {
 public:
  Reviewer(Run& run, std::string log_path, const AnalysisOptions& options, LogReceiver& receiver)
      : run_(run),
        log_path_(std::move(log_path)),
        options_(options),
        receiver_(receiver),
        summariser_(run, options.max_shapes),
        judge_(run) {}

  // Brings the run's job up to date with its name, its properties and the configuration.
  void name_job();
  Tuning current_tuning();
  void move_to(Position position);
  void skip(const SkippedLine& line);
  // Those of its completed stages that are due.
  void review_stages(Query& query, bool is_caught_up);
  // The account must be up to date.
  void review_run(bool final);
  [[nodiscard]] bool is_run_review_due() const { return run_review_due_; }
  bool review_silence(Query& query, const Silence& silence);

  void on_stage_submitted(const Query& query, const Stage& stage) override { running_[query.key()][stage.id] = &stage; }
  void on_stage_completed(Query& query, const Stage& stage, const StageAttempt& attempt) override;
  void on_stage_settled(const StageSummary& stage) override;
  void on_query_closed(Query& query) override;
  void on_stream_report(const Stream& stream) override;
  void on_stream_failed() override { run_review_due_ = options_.reviews_open_runs; }

 private:
  [[nodiscard]] std::span<const Finding> raised_for(const Query& query) const;
  [[nodiscard]] std::vector<StageOutline> neighbours_of(const Query& query, Period period);
  Subject subject(Query& query, const Tuning& tuning);
  void remember_caches(const Query& query, std::span<const Finding> findings);
  void deliver(Query& query, bool final, std::vector<Finding> findings, std::vector<std::string> withdrawn);

  Run& run_;
  std::string log_path_;
  const AnalysisOptions& options_;
  LogReceiver& receiver_;
  Position position_;
  Summariser summariser_;
  // What the run's job was made from: the labeller, the run's name and the number of its properties.
  std::tuple<std::shared_ptr<const Labeller>, std::string, size_t> named_from_;
  std::unordered_map<const Query*, std::vector<Finding>> raised_;  // for queries that are still open
  std::vector<Finding> in_caches_;                                 // see `Subject::in_caches`
  StageBacklog backlog_;
  StreamLedger streams_;
  LoopLedger loops_;
  RunJudge judge_;
  std::map<int64_t, std::map<int32_t, const Stage*>> running_;  // by query key and stage id
  Timestamp run_reviewed_at_ = 0;
  bool run_review_due_ = false;
};

}  // namespace sparkwatch
