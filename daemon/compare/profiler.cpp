#include "compare/profiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/hash.hpp"
#include "reconstructor/expressions.hpp"
#include "reconstructor/plan_builder.hpp"
#include "reconstructor/query_shape.hpp"

namespace sparkwatch::compare {
namespace {

// A trait says what is done to which column: "Scan parquet orders total". Its two ends count together and each word by
// itself, so that another format, another table name or a column that moves from a filter to a join changes little.
std::vector<uint64_t> features_of(const Traits& traits) {
  std::set<uint64_t> features;
  for (const std::string& trait : traits) {
    const Expressions words = split_outside_brackets(trait, " ");
    if (words.size() > 1) features.insert(stable_hash(words.back(), stable_hash(words.front())));
    for (const std::string_view word : words) features.insert(stable_hash(word));
  }
  return {features.begin(), features.end()};
}

// A summary puts columns and tables, and nothing else from the plan, in backticks.
std::set<std::string> names_in(std::string_view summary) {
  std::set<std::string> names;
  for (size_t open = summary.find('`'); open != std::string_view::npos;) {
    const size_t close = summary.find('`', open + 1);
    if (close == std::string_view::npos) break;
    names.insert(without_run_marks(summary.substr(open + 1, close - open - 1)));
    open = summary.find('`', close + 1);
  }
  return names;
}

std::map<std::string, Fault> faults_of(const std::vector<Finding>& findings) {
  std::map<std::string, Fault> faults;
  for (const Finding& finding : findings) {
    Fault fault{.worst = finding, .names = names_in(finding.summary)};
    const auto [known, is_new] = faults.try_emplace(
        fmt::format("{}/{}/{}/{}", finding.kind, finding.cause, finding.node, fmt::join(fault.names, "/")), fault);
    if (!is_new) add_occurrences(known->second, std::move(fault));
  }
  return faults;
}

// Making a view, setting a property, or the wrapper around a write or a batch that is an execution of its own.
bool did_no_work(const Execution& execution) {
  return execution.stages.empty() && execution.status == Status::completed;
}

std::string title_of(const Execution& execution) {
  const std::string& text = execution.description;
  // "orders\nid = ...\nrunId = ...\nbatch = 7", where only the name lasts from one run to the next.
  if (const size_t ids = text.find("\nid = "); execution.batch && ids != std::string::npos) {
    return ids == 0 ? "stream" : "stream " + text.substr(0, ids);
  }
  return text.empty() && !execution.stages.empty() ? execution.stages.back()->call_site : text;
}

class Profiler : public BatchReceiver {
 public:
  Profiler(Profile& whole, std::string path) : whole_(whole), path_(std::move(path)) {}

  void on_review(const Review& review) override {
    const Execution& execution = review.execution;
    if (!review.final) return;
    if (execution.started_at >= latest_start_) {
      latest_start_ = execution.started_at;
      latest_status_ = execution.status;
    }
    if (did_no_work(execution) && review.findings.empty()) return;
    QueryProfile query = plan_profile(execution);
    const bool completed = execution.status == Status::completed;
    (completed ? query.completed : query.cut_short) = Workload::of(execution, claim_stages(execution));
    query.failed_runs = execution.status == Status::failed ? 1 : 0;
    fill_in_settings(query.settings, execution.properties);
    fill_in_settings(query.settings, review.application.properties);
    query.faults = faults_of(review.findings);
    log_.add(std::move(query));
  }

  void on_stage(const Application& /*application*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
  void take_turn() override {}

  void finish(const Application& application) override {
    for (QueryProfile& query : log_.queries) whole_.add(std::move(query));
    SettingValues settings;
    fill_in_settings(settings, application.properties);
    merge_settings(whole_.settings, std::move(settings));
    whole_.cores = std::max(whole_.cores, log_.cores);
    whole_.stopped_early |= application.status == Status::failed || latest_status_ != Status::completed;
    Application brief = application;
    brief.properties.clear();
    brief.executors = std::vector<Executor>();
    brief.lost_executors = std::vector<ExecutorLoss>();
    whole_.applications.push_back({path_, std::move(brief)});
  }

 private:
  [[nodiscard]] QueryProfile plan_profile(const Execution& execution) const {
    const Plan initial = build_initial_plan(execution);
    const ColumnNames names(initial);
    const Traits traits = traits_of(execution, initial, names);
    QueryProfile query{.shape = query_shape(traits), .planned = outline_of(initial, names)};
    if (execution.status == Status::completed) {
      query.executed = with_final_joins(query.planned, initial, names, execution.plan);
    }
    if (log_.find(query.shape) != nullptr) return query;
    query.features = features_of(traits);
    for (const auto& [fact, count] : query.planned) {
      if (!fact.table.empty()) query.tables.insert(fact.table);
    }
    query.description = title_of(execution);
    query.execution_id = execution.id;
    query.job_id = execution.job_id;
    return query;
  }

  // A stage that overlapping executions share counts for the first to end.
  std::vector<bool> claim_stages(const Execution& execution) {
    std::erase_if(claimed_, [](const auto& entry) { return entry.second.expired(); });
    std::vector<bool> is_own;
    for (const auto& stage : execution.stages) {
      is_own.push_back(!stage->attempts.empty() && claimed_.emplace(stage->id, stage).second);
      for (const StageAttempt& attempt : stage->attempts) log_.cores = std::max(log_.cores, attempt.cores);
    }
    return is_own;
  }

  Profile& whole_;
  std::string path_;
  Profile log_;
  std::map<int32_t, std::weak_ptr<Stage>> claimed_;
  Timestamp latest_start_ = 0;
  Status latest_status_ = Status::completed;
};

}  // namespace

std::unique_ptr<BatchReceiver> profiler(Profile& whole, const std::string& log_path) {
  return std::make_unique<Profiler>(whole, log_path);
}

}  // namespace sparkwatch::compare
