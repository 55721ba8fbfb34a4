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
  ++run_.skipped_lines;
  if (line.reason != SkipReason::malformed) run_.note_gap("A line was past a limit: " + line.detail + ".");
  receiver_.on_skipped_line(line, position_);
}

void Reviewer::name_job() {
  auto sources = std::tuple(options_.labeller(), run_.name, run_.properties.size());
  if (sources == named_from_) return;
  named_from_ = std::move(sources);
  run_.job = std::get<0>(named_from_)->job_of_run(run_, log_path_);
}

Tuning Reviewer::current_tuning() {
  name_job();
  return options_.tuning(run_);
}

Subject Reviewer::subject(Query& query, const Tuning& tuning) {
  const auto build_plan = [this, &query] {
    return build_latest_plan(query, [this](const SkippedLine& line) { skip(line); });
  };
  return {.run = run_, .query = query, .tuning = tuning, .build_plan = build_plan};
}

std::span<const Finding> Reviewer::raised_for(const Query& query) const {
  const auto raised = raised_.find(&query);
  return raised == raised_.end() ? std::span<const Finding>() : raised->second;
}

void Reviewer::on_stage_settled(const StageSummary& stage) {
  name_job();
  summariser_.add_stage(stage);
  receiver_.on_stage(run_, stage, position_);
}

void Reviewer::on_stage_completed(Query& query, const Stage& stage, const StageAttempt& attempt) {
  if (query.batch) return;  // a stream is judged over several batches, as each one ends
  const Tuning tuning = current_tuning();
  const std::span<const Finding> earlier = raised_for(query);
  std::vector<Finding> findings = inspect_stage(subject(query, tuning), {stage, attempt}, earlier);
  std::vector<std::string> withdrawn;
  for (const Finding& finding : earlier) {
    const bool decided = finding.provisional && finding.stage_ids.front() == stage.id;
    if (decided && !has(findings, finding.id)) withdrawn.push_back(finding.id);
  }
  if (!findings.empty() || !withdrawn.empty()) deliver(query, false, std::move(findings), std::move(withdrawn));
}

bool Reviewer::review_silence(Query& query, const Silence& silence) {
  const Tuning tuning = current_tuning();
  const std::span<const Finding> earlier = raised_for(query);
  std::vector<Finding> findings = inspect_silence(subject(query, tuning), silence, earlier);
  // Said once, and again only when it has grown worse.
  std::erase_if(findings, [&](const Finding& finding) {
    const auto said = std::ranges::find(earlier, finding.id, &Finding::id);
    return said != earlier.end() && said->severity >= finding.severity;
  });
  if (findings.empty()) return false;
  deliver(query, false, std::move(findings), {});
  return true;
}

void Reviewer::on_query_closed(Query& query) {
  const Tuning tuning = current_tuning();
  const Subject closed = subject(query, tuning);
  query.plan = closed.build_plan();
  summariser_.add_query(query);
  std::vector<Finding> findings = query.batch ? streams_.inspect_batch(closed) : inspect_query(closed);
  std::vector<std::string> withdrawn;
  for (const Finding& finding : raised_for(query)) {
    if (has(findings, finding.id)) continue;
    // A log that is given up for idle may only be waiting for that very stage.
    if (finding.provisional && run_.status == Status::running && query.status == Status::running) {
      findings.emplace_back(finding).lost_seconds.reset();
    } else {
      withdrawn.push_back(finding.id);
    }
  }
  deliver(query, true, std::move(findings), std::move(withdrawn));
}

void Reviewer::deliver(Query& query, bool final, std::vector<Finding> findings, std::vector<std::string> withdrawn) {
  query.own_job = std::get<0>(named_from_)->job_of_query(run_, query);
  if (query.shape.empty() && !findings.empty()) query.shape = query_shape(query);
  for (Finding& finding : findings) {
    finding.user = owner(run_, query);
    finding.shape = query.shape;
  }
  if (final) {
    raised_.erase(&query);
  } else {
    std::vector<Finding>& raised = raised_[&query];
    std::erase_if(raised, [&](const Finding& said) {
      return has(findings, said.id) || std::ranges::find(withdrawn, said.id) != withdrawn.end();
    });
    raised.insert(raised.end(), findings.begin(), findings.end());
  }
  receiver_.on_review({run_, query, position_, final, std::move(findings), std::move(withdrawn)});
}

}  // namespace sparkwatch
