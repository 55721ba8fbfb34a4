#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "detectors/advice/wording.hpp"
#include "detectors/run_inspection.hpp"
#include "replay/coverage.hpp"

namespace sparkwatch::kinds::driver_time {
namespace {

using enum Threshold::Type;
constexpr Threshold kUsualGap{"usual_gap", duration, 2 * kSecondMs,
                              "Gaps between stages that are shorter than this are ignored."};
constexpr Threshold kStartUp{"start_up", duration, 15 * kSecondMs,
                             "Time allowed for start-up, from the first executor's arrival."};
constexpr std::array kThresholds{&kUsualGap, &kStartUp};

// What Spark itself needs between two stages.
constexpr int64_t kLeastGapMs = 250;

struct Cause {
  std::string_view name;
  std::string_view when;
  std::string_view advice;
};
enum CauseIndex : uint8_t { before_jobs, between_jobs, after_jobs, commit, planning };
constexpr auto kCauses = std::to_array<Cause>({
    {"before_jobs", "before the first query", "do the preparation that needs no Spark before the session is created"},
    {"between_jobs", "between queries",
     "profile the driver's own code there: loops over collected rows, pandas, calls to other systems and sleeps all "
     "leave the executors idle"},
    {"after_jobs", "after the last query",
     "call `spark.stop()` as soon as the last query has ended, and do the rest afterwards"},
    {"commit", "to commit written files",
     "write fewer files and partitions; on an object store use its own committer, such as S3A's `magic`, or a table "
     "format that commits without renaming"},
    {"planning", "inside queries, to plan, list files or build broadcasts",
     "list fewer files, by filtering on partition columns or compacting the table; if the plan is very large, cut it "
     "with `checkpoint`"},
});

struct Wait {
  Period period;
  const QueryOutline* query = nullptr;  // the one that it is in, or else the next
};

// Sorts the times at which no stage ran by what was open around them.
class Waits {
 public:
  explicit Waits(const RunInspection& inspection) : inspection_(inspection) {
    for (const QueryOutline& query : inspection.outline().queries()) by_start_.push_back(&query);
    std::ranges::stable_sort(by_start_, {}, [](const QueryOutline* query) { return query->ran.from; });
    std::vector<Period> stages;
    for (const StageOutline& stage : inspection.outline().stages()) stages.push_back(stage.ran);
    for (const Period gap : Coverage(std::move(stages)).gaps_in(inspection.period())) sort_out(gap);
  }

  std::array<std::vector<Wait>, kCauses.size()> by_cause;

 private:
  void sort_out(Period gap) {
    const Run& run = inspection_.run();
    const bool is_first = gap.from == run.started_at;
    const bool is_last = gap.to >= run.latest_event_at;
    if (run.cores.empty()) return;
    const auto start_up = static_cast<int64_t>(inspection_.limit(kStartUp));
    const Timestamp counts_from = std::max(gap.from, run.cores.front().from + (is_first ? start_up : 0));
    if (!inspection_.reaches(gap.to - counts_from, kUsualGap)) return;
    const auto add = [&](CauseIndex cause, Timestamp to, const QueryOutline* query) {
      const Period counted{std::max(gap.from, counts_from + kLeastGapMs), std::min(to, gap.to)};
      gap.from = std::max(gap.from, to);
      const bool is_outside = cause != commit && cause != planning;
      if (counted.ms() > 0 && !(is_outside && inspection_.waits_for_work()))
        by_cause[cause].push_back({counted, query});
    };

    for (; next_ < by_start_.size() && by_start_[next_]->ran.from < gap.from; ++next_)
      open_.push_back(by_start_[next_]);
    std::erase_if(open_, [&](const QueryOutline* query) { return query->ran.to <= gap.from; });
    std::ranges::sort(open_, {}, [](const QueryOutline* query) { return query->ran.to; });
    // A command and the execution that it nests end together, and only one of them may show the write.
    // A micro-batch, though, goes on with the user's code after a write in `foreachBatch`.
    const bool writes =
        std::ranges::any_of(open_, [&](const QueryOutline* query) { return query->writes && query->ran.to <= gap.to; });
    for (const QueryOutline* query : open_) {
      const bool commits = query->is_batch ? query->writes : writes;
      add(query->ran.to > gap.to ? planning : commits ? commit : between_jobs, query->ran.to, query);
    }
    for (size_t at = next_; at < by_start_.size() && by_start_[at]->ran.from <= gap.to; ++at) {
      add(is_first && at == 0 ? before_jobs : between_jobs, by_start_[at]->ran.from, by_start_[at]);
      add(planning, by_start_[at]->ran.to, by_start_[at]);
    }
    add(is_last ? after_jobs : between_jobs, gap.to, nullptr);
  }

  const RunInspection& inspection_;
  std::vector<const QueryOutline*> by_start_;
  size_t next_ = 0;
  std::vector<const QueryOutline*> open_;
};

void report(RunInspection& inspection, CauseIndex index, const std::vector<Wait>& waits) {
  const Cause& cause = kCauses.at(index);
  Candidate& finding = inspection.report(cause.name);
  int64_t total_ms = 0;
  for (const Wait& wait : waits) total_ms += finding.fix.driver_work.emplace_back(wait.period).ms();
  const Wait& longest = *std::ranges::max_element(waits, {}, [](const Wait& wait) { return wait.period.ms(); });
  const int64_t cores = std::llround(mean_cores(inspection.run(), longest.period));
  finding.occurrences = std::ssize(waits);
  finding.summary = fmt::format("The driver took {} {}, while {} had nothing to do", format_duration(total_ms),
                                cause.when, counted(cores, "core"));
  if (longest.query != nullptr) {
    const QueryOutline& query = *longest.query;
    std::string place = query.execution_id ? fmt::format("execution {}", *query.execution_id) : "the Spark job";
    if (!query.call_site.empty()) place += " from " + named(query.call_site, "");
    finding.notes.push_back(fmt::format(
        "{} {} {}",
        waits.size() == 1
            ? "that was"
            : fmt::format("the longest of {} waits, {}, was", waits.size(), format_duration(longest.period.ms())),
        longest.period.from < query.ran.from ? "before" : "in", place));
    if (query.execution_id) finding.add("longest_execution_id", *query.execution_id);
  }
  finding.add("driver_ms", total_ms);
  finding.add("longest_ms", longest.period.ms());
  finding.add("cores", cores);
  finding.advice.emplace_back(std::string(cause.advice));
  const SparkSettings settings = inspection.settings();
  if (!settings.is_local() && !settings.is_on(spark::kDynamicAllocation) && longest.period.ms() > 2 * kMinuteMs) {
    finding.advice.push_back(advise_dynamic_allocation("or, to save the cores though not the time,", settings));
  }
}

struct Check : RunCheck {
  void conclude(RunInspection& inspection) override {
    if (inspection.outline().stages().empty()) return;
    const Waits waits(inspection);
    for (size_t cause = 0; cause < kCauses.size(); ++cause) {
      if (!waits.by_cause.at(cause).empty())
        report(inspection, static_cast<CauseIndex>(cause), waits.by_cause.at(cause));
    }
  }
};

}  // namespace

extern const Detector kDetector{
    .kind = "driver_time",
    .name = "Driver time",
    .title = "The cluster waited for the driver",
    .checks =
        R"(No stage runs for `usual_gap` or longer, not counting `start_up` after the first executor arrives. The
gaps are added up by cause: `before_jobs`, `between_jobs`, `after_jobs`, `commit` (after a write) and `planning`
(elsewhere inside a query).)",
    .details =
        R"(Shells, notebooks, servers and streams normally wait between queries, so only `commit` and `planning`
count for them.)",
    .hurts = R"(The driver is one process. While it works, every executor is idle and still paid for.)",
    .fix =
        R"(Move the work into Spark or out of the session, or write fewer files. The finding names the query next to
the longest wait.)",
    .before = R"(`for row in df.collect(): send(row)`)",
    .after = R"(`df.foreach(send)`)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>,
    .depends_on = always<DependsOn::timing>};

}  // namespace sparkwatch::kinds::driver_time
