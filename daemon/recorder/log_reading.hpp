#pragma once

#include <cstdint>
#include <optional>

#include "api/run_storage.hpp"
#include "pipeline/watch.hpp"
#include "recorder/daemon_state.hpp"
#include "recorder/recorded_run.hpp"
#include "recorder/run_alerts.hpp"
#include "recorder/run_counts.hpp"
#include "recorder/run_history.hpp"
#include "store/log_table.hpp"
#include "store/run_marks.hpp"

namespace sparkwatch {

// One reading of one watched log. It works out which run the log holds and how much of that is recorded, and has the
// rest stored, alerted and counted in one transaction for each commit.
class LogReading : public FollowReceiver {
 public:
  LogReading(DaemonState& state, LogKey key);

  void on_files(const LogFiles& files) override { files_ = files; }
  void on_start(const Run& run) override { refresh(run); }
  void on_review(const Review& review) override;
  void on_run_review(const RunReview& review) override;
  void on_stage(const Run& run, const StageSummary& stage, Position position) override;
  void on_skipped_line(const SkippedLine& line, Position position) override;
  void on_open_run(const OpenRun& open) override;
  [[nodiscard]] Timestamp on_time_until() const override { return history_.on_time_until(); }
  bool has_later_attempt(const Run& run) override;
  void commit(const Run& run, Position end, std::optional<uint64_t> finished) override;
  void pass_over(uint64_t finished) override;

 private:
  [[nodiscard]] bool was_recorded(Position position, bool final) const;
  void identify(const Run& run);
  void refresh(const Run& run);
  void save(Database& database, const Run& run, const RunMark& reached);
  void record(Database& database, const Run& run, bool ended);
  void announce();
  void clear();

  DaemonState& state_;
  LogKey key_;
  LogRecord log_;
  RunMark mark_;  // as of the latest commit; a copy of the log may have moved it on since
  LogFiles files_;
  bool earlier_part_has_grown_ = false;  // since the mark was stored, and until this reading is back at it
  bool identified_ = false;
  bool is_handed_over_ = false;  // to the shard of its job, once what is there has been read
  int lines_named_ = 0;
  RecordedRun recorded_;
  RunStorage storage_{recorded_};
  RunAlerts alerts_{recorded_};
  RunCounts counts_{recorded_};
  RunHistory history_{state_, recorded_};
};

}  // namespace sparkwatch
