#include "pipeline/reviewer.hpp"

#include <algorithm>

#include "reconstructor/plan_builder.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch {
namespace {

bool has(const std::vector<Finding>& findings, const std::string& id) {
  return std::ranges::find(findings, id, &Finding::id) != findings.end();
}

}  // namespace

void Reviewer::skip(const SkippedLine& line) {
  ++application_.skipped_lines;
  if (line.reason != SkipReason::malformed) application_.note_gap("A line was past a limit: " + line.detail + ".");
  receiver_.on_skipped_line(line, position_);
}

Subject Reviewer::subject(Execution& execution, const Tuning& tuning) {
  const auto build_plan = [this, &execution] {
    return build_latest_plan(execution, [this](const SkippedLine& line) { skip(line); });
  };
  return {.application = application_, .execution = execution, .tuning = tuning, .build_plan = build_plan};
}

std::span<const Finding> Reviewer::raised_for(const Execution& execution) const {
  const auto record = records_.find(&execution);
  return record == records_.end() ? std::span<const Finding>() : record->second.raised;
}

void Reviewer::on_stage_settled(const StageSummary& stage) { receiver_.on_stage(application_, stage, position_); }

void Reviewer::on_stage_completed(Execution& execution, const Stage& stage, const StageAttempt& attempt) {
  if (execution.batch) return;  // a stream is judged over several batches, as each one ends
  const Tuning tuning = options_.tuning(application_.name);
  const std::span<const Finding> earlier = raised_for(execution);
  std::vector<Finding> findings = inspect_stage(subject(execution, tuning), {stage, attempt}, earlier);
  std::vector<std::string> withdrawn;
  for (const Finding& finding : earlier) {
    const bool decided = finding.provisional && finding.stage_ids.front() == stage.id;
    if (decided && !has(findings, finding.id)) withdrawn.push_back(finding.id);
  }
  if (!findings.empty() || !withdrawn.empty()) deliver(execution, false, std::move(findings), std::move(withdrawn));
}

bool Reviewer::review_silence(Execution& execution, const Silence& silence) {
  const Tuning tuning = options_.tuning(application_.name);
  const std::span<const Finding> earlier = raised_for(execution);
  std::vector<Finding> findings = inspect_silence(subject(execution, tuning), silence, earlier);
  // Said once, and again only when it has grown worse.
  std::erase_if(findings, [&](const Finding& finding) {
    const auto said = std::ranges::find(earlier, finding.id, &Finding::id);
    return said != earlier.end() && said->severity >= finding.severity;
  });
  if (findings.empty()) return false;
  deliver(execution, false, std::move(findings), {});
  return true;
}

void Reviewer::on_execution_closed(Execution& execution) {
  const Tuning tuning = options_.tuning(application_.name);
  const Subject closed = subject(execution, tuning);
  execution.plan = closed.build_plan();
  std::vector<Finding> findings = execution.batch ? streams_.inspect_batch(closed) : inspect_execution(closed);
  std::vector<std::string> withdrawn;
  for (const Finding& finding : raised_for(execution)) {
    if (has(findings, finding.id)) continue;
    // A log that is given up for idle may only be waiting for that very stage.
    if (finding.provisional && application_.status == Status::running && execution.status == Status::running) {
      findings.emplace_back(finding).lost_seconds.reset();
    } else {
      withdrawn.push_back(finding.id);
    }
  }
  deliver(execution, true, std::move(findings), std::move(withdrawn));
}

void Reviewer::deliver(const Execution& execution, bool final, std::vector<Finding> findings,
                       std::vector<std::string> withdrawn) {
  Record& record = records_[&execution];
  if (record.query.empty() && !findings.empty()) record.query = query_shape(execution);
  for (Finding& finding : findings) {
    finding.user = owner(application_, execution);
    finding.query = record.query;
  }
  if (final) {
    records_.erase(&execution);
  } else {
    std::erase_if(record.raised, [&](const Finding& said) {
      return has(findings, said.id) || std::ranges::find(withdrawn, said.id) != withdrawn.end();
    });
    record.raised.insert(record.raised.end(), findings.begin(), findings.end());
  }
  receiver_.on_review({application_, execution, position_, final, std::move(findings), std::move(withdrawn)});
}

}  // namespace sparkwatch
