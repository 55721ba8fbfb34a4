#include "compare/profiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/hash.hpp"
#include "plan/expressions.hpp"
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
bool did_no_work(const Query& query) { return query.stages.empty() && query.status == Status::completed; }

std::string title_of(const Query& query) {
  const std::string& text = query.description;
  // "orders\nid = ...\nrunId = ...\nbatch = 7", where only the name lasts from one run to the next.
  if (const size_t ids = text.find("\nid = "); query.batch && ids != std::string::npos) {
    return ids == 0 ? "stream" : "stream " + text.substr(0, ids);
  }
  return text.empty() && !query.stages.empty() ? query.stages.back()->call_site : text;
}

class Profiler : public BatchReceiver {
 public:
  Profiler(Profile& whole, std::string path) : whole_(whole), path_(std::move(path)) {}

  void on_review(const Review& review) override {
    const Query& query = review.query;
    if (!review.final) return;
    if (query.started_at >= latest_start_) {
      latest_start_ = query.started_at;
      latest_status_ = query.status;
    }
    if (did_no_work(query) && review.findings.empty()) return;
    QueryProfile profile = plan_profile(query);
    const bool completed = query.status == Status::completed;
    (completed ? profile.completed : profile.cut_short) = Workload::of(query, claim_stages(query));
    profile.failed_runs = query.status == Status::failed ? 1 : 0;
    fill_in_settings(profile.settings, query.properties);
    fill_in_settings(profile.settings, review.run.properties);
    profile.faults = faults_of(review.findings);
    log_.add(std::move(profile));
  }

  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
  void take_turn() override {}

  void finish(const Run& run) override {
    for (QueryProfile& profile : log_.queries) whole_.add(std::move(profile));
    SettingValues settings;
    fill_in_settings(settings, run.properties);
    merge_settings(whole_.settings, std::move(settings));
    whole_.cores = std::max(whole_.cores, log_.cores);
    whole_.stopped_early |= run.status == Status::failed || latest_status_ != Status::completed;
    Run brief = run;
    brief.properties.clear();
    brief.executors = std::vector<Executor>();
    brief.lost_executors = std::vector<ExecutorLoss>();
    whole_.applications.push_back({path_, std::move(brief)});
  }

 private:
  [[nodiscard]] QueryProfile plan_profile(const Query& query) const {
    const Plan initial = build_initial_plan(query);
    const ColumnNames names(initial);
    const Traits traits = traits_of(query, initial, names);
    QueryProfile profile{.shape = query_shape(traits), .planned = outline_of(initial, names)};
    if (query.status == Status::completed) {
      profile.executed = with_final_joins(profile.planned, initial, names, query.plan);
    }
    if (log_.find(profile.shape) != nullptr) return profile;
    profile.features = features_of(traits);
    for (const auto& [fact, count] : profile.planned) {
      if (!fact.table.empty()) profile.tables.insert(fact.table);
    }
    profile.description = title_of(query);
    profile.execution_id = query.id;
    profile.job_id = query.job_id;
    return profile;
  }

  // A stage that overlapping executions share counts for the first to end.
  std::vector<bool> claim_stages(const Query& query) {
    std::erase_if(claimed_, [](const auto& entry) { return entry.second.expired(); });
    std::vector<bool> is_own;
    for (const auto& stage : query.stages) {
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
