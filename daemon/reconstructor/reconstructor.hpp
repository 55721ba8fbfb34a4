#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "events/events.hpp"
#include "model/query.hpp"
#include "reconstructor/cluster.hpp"
#include "reconstructor/event_redactor.hpp"
#include "reconstructor/outcome.hpp"

namespace sparkwatch {

// Builds one application from its events, and holds only what has not ended. Spark drops events when its queue is
// full, so any start or end may be missing.
class Reconstructor {
 public:
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void on_stage_submitted(const Query& query, const Stage& stage) = 0;
    virtual void on_stage_completed(Query& query, const Stage& stage, const StageAttempt& attempt) = 0;
    // Its last task has ended, or never will.
    virtual void on_stage_settled(const StageSummary& stage) = 0;
    // It has ended, or never will, and is let go when this returns.
    virtual void on_query_closed(Query& query) = 0;
    // Of a micro-batch, or of having no data.
    virtual void on_stream_report(const Stream& /*stream*/) {}
    virtual void on_stream_failed() {}
  };

  struct Origin {
    const std::string& file;
    int64_t line;
  };

  Reconstructor(Run& run, Observer& observer, const EventRedactor& redactor)
      : run_(run), observer_(observer), redactor_(redactor), cluster_(run), outcome_(run) {}

  void apply(events::Event&& event, const Origin& origin);

  // Closes everything that is still open.
  void close();
  void update_account() { cluster_.update_account(); }
  // Whether closing it now would leave the run failed.
  [[nodiscard]] bool has_failed() const { return outcome_.final_failure().has_value(); }
  // Those that have Spark jobs running.
  [[nodiscard]] std::vector<const Query*> busy_queries() const;

  template <typename Visit>
  void each_open_query(Visit visit) {
    for (auto& [key, open] : queries_) visit(open.query);
  }

 private:
  enum class Owner : uint8_t { execution, job, stage };
  using Key = std::pair<Owner, int64_t>;

  struct OpenQuery {
    Query query;
    std::map<int64_t, std::vector<int32_t>> running_jobs;  // to their stages
    bool has_failed_job = false;
    bool has_inner_work = false;
    std::optional<Error> error;  // the most telling so far, not masked yet
    std::optional<Error> stage_error;
  };
  struct OpenStage {
    std::shared_ptr<Stage> stage;
    std::vector<Key> owners;  // none while it only waits for the ends of killed tasks
    std::set<int32_t> settled_attempts;
  };

  void on(const events::Unused& /*event*/) {}
  void on(const events::BadLine& /*event*/) {}
  void on(events::LogStart& start);
  void on(events::ApplicationStart& start);
  void on(const events::ApplicationEnd& end);
  void on(events::Environment& environment);
  void on(const events::ExecutorAdded& added);
  void on(const events::ExecutorRemoved& removed);
  void on(const events::ResourceProfile& profile) { cluster_.add_profile(profile); }
  void on(const events::ExecutorMetrics& metrics) { cluster_.add_metrics(metrics); }
  void on(events::OperationStart& start);
  void on(events::JobStart& start);
  void on(events::JobEnd& end);
  void on(events::StageSubmitted& submitted);
  void on(const events::StageCompleted& completed);
  void on(events::TaskStart& start);
  void on(events::TaskEnd& end);
  void on(events::ExecutionStart& start, const Origin& origin);
  void on(events::PlanUpdate& update, const Origin& origin);
  void on(const events::DriverUpdates& driver);
  void on(events::ExecutionEnd& end);
  void on(events::StreamEvent& event);

  void advance_clock(Timestamp time);
  OpenStage* stage_of_task(events::TaskStart& event);
  void after_stage_event(OpenStage& open, int32_t attempt_number);

  OpenQuery& open_query(Key key);
  Key owner_of(const events::JobContext& context, Key otherwise) const;
  void adopt(OpenQuery& open, events::JobContext& context);
  OpenStage& attach_stage(int32_t id, Key owner);
  OpenStage* find_stage(int32_t id, const events::JobContext& context);
  void close_query(Key key);
  void close_earlier_batches(const MicroBatch& batch);
  void join_to_outer_execution(Query& inner);
  void settle(OpenStage& open, bool even_if_unfinished);
  void release_stage(int32_t id);

  Run& run_;
  Observer& observer_;
  const EventRedactor& redactor_;
  Cluster cluster_;
  RunOutcome outcome_;
  std::map<Key, OpenQuery> queries_;
  std::unordered_map<int64_t, Key> job_owners_;
  std::unordered_map<int32_t, OpenStage> stages_;
  std::deque<std::pair<Timestamp, int32_t>> lingering_stages_;
  std::set<int64_t> recently_closed_executions_;
  std::set<int32_t> recently_released_stages_;
  std::deque<events::OperationStart> recent_operations_;
};

}  // namespace sparkwatch
