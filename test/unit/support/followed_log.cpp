#include "support/followed_log.hpp"

#include <fmt/format.h>

namespace sparkwatch::test {

class MemoryRegistry::Receiver : public FollowReceiver {
 public:
  Receiver(MemoryRegistry& registry, std::string name)
      : registry_(registry), name_(std::move(name)), heard_(registry.heard(name_)) {
    ++heard_.readings;
  }

  void on_review(const Review& review) override {
    if (is_replay(review.run, review.position)) return;
    for (const std::string& id : review.withdrawn) heard_.findings.erase(id);
    std::string line = fmt::format("execution {} {}", review.query.id.value_or(-1), name_of(review.query.status));
    for (const Finding& finding : review.findings) {
      heard_.findings[finding.id] = finding;
      line += fmt::format(" {} {}", finding.id, finding.summary);
    }
    for (const Node& node : review.query.plan.nodes) {
      for (const Metric& metric : node.metrics) line += fmt::format(" {}", metric.figures.value_or(Figures{}).total);
    }
    if (review.final) heard_.lines.push_back(std::move(line));
  }

  void on_stage(const Run& run, const StageSummary& stage, Position position) override {
    if (is_replay(run, position)) return;
    heard_.lines.push_back(fmt::format("stage {} {} {}", stage.id, stage.succeeded_tasks, stage.volume.bytes_in()));
  }

  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override { ++heard_.skipped_lines; }

  void commit(const Run& run, Position end, std::optional<uint64_t> finished) override {
    if (run.started_at != 0 && !is_replay(run, end)) heard_.mark = end;
    heard_.gaps = run.gaps;
    heard_.finished = finished.has_value();
    const std::scoped_lock lock(registry_.mutex_);
    registry_.logs_[name_] = heard_;
    registry_.changed_.notify_all();
  }

 private:
  bool is_replay(const Run& run, Position position) {
    if (!run.id.empty() && run.identity() != heard_.identity) {
      heard_.identity = run.identity();
      heard_.mark = {};
    }
    return position < heard_.mark;
  }

  MemoryRegistry& registry_;
  std::string name_;
  Heard heard_;
};

std::unique_ptr<FollowReceiver> MemoryRegistry::open(const LogKey& log) {
  return std::make_unique<Receiver>(*this, log.name);
}

Heard MemoryRegistry::heard(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return logs_[name];
}

bool MemoryRegistry::wait_for(const std::string& name, const std::function<bool(const Heard&)>& condition) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, std::chrono::minutes(1), [&] { return condition(logs_[name]); });
}

Slice::Next FollowedLog::poll() {
  if (!follower_) follower_.emplace(context_, LogKey{"", "log"});
  for (;;) {
    const Slice slice =
        follower_->run_slice({.log = location_, .finished = finished_, .may_begin_old_log = true, .helpers = 1});
    finished_ = slice.finished;
    if (slice.next == Slice::Next::commit) {
      follower_->commit_end(slice);
      follower_.reset();
      return Slice::Next::nothing;
    }
    if (slice.next != Slice::Next::read_more) return slice.next;
  }
}

Heard read_whole(const std::string& path, Layout layout) {
  FollowedLog log(path, layout);
  log.poll();
  return log.heard();
}

}  // namespace sparkwatch::test
