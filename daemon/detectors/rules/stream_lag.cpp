#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "detectors/inspection.hpp"
#include "detectors/run_inspection.hpp"
#include "detectors/streams/batch_history.hpp"
#include "plan/plan_walks.hpp"

namespace sparkwatch::kinds::stream_lag {
namespace {

using enum Threshold::Type;
constexpr Threshold kWindow{"window", duration, kMinuteMs,
                            "How long batches must have run back to back. A backlog must grow for five times as long."};
constexpr Threshold kGrowth{"growth", factor, 1.5, "Minimum factor by which the batch time or the backlog has grown."};
constexpr Threshold kExtraTime{"extra_time", duration, 3 * kSecondMs, "Minimum increase in the batch time."};
constexpr std::array kThresholds{&kWindow, &kGrowth, &kExtraTime};

constexpr size_t kLeastSamples = 6;
constexpr double kClearStep = 1.1;
constexpr double kClearChange = 1.5;
// An alert lapses unless its finding is repeated.
constexpr int64_t kRepeatMs = 2 * kMinuteMs;
// A stream without a trigger that has been steady this long has found its new pace.
constexpr int64_t kSteadyMs = 30 * kMinuteMs;

struct Thirds {
  explicit Thirds(std::span<const BatchSample> samples)
      : first(median_sample(samples.first(samples.size() / 3))),
        middle(median_sample(samples.subspan(samples.size() / 3, samples.size() - samples.size() / 3 * 2))),
        last(median_sample(samples.last(samples.size() / 3))) {}

  // One step up is a new level, and no trend.
  [[nodiscard]] bool keeps_growing(double BatchSample::*figure, double factor) const {
    return middle.*figure > kClearStep * first.*figure && last.*figure > kClearStep * middle.*figure &&
           last.*figure >= factor * first.*figure;
  }
  [[nodiscard]] bool shrinks(double BatchSample::*figure) const { return kClearStep * last.*figure < first.*figure; }

  BatchSample first;
  BatchSample middle;
  BatchSample last;
};

// One period of falling behind.
struct Lag {
  BatchSample before;
  BatchSample worst;
  Timestamp since = 0;  // on the clock of the progress events, like the next
  Timestamp confirmed_at = 0;
  std::optional<Backlog::Unit> backlog;  // if that is what grew
  std::optional<int64_t> trigger_ms;
  std::string slowest_operator;
  Timestamp observed_at = 0;
  bool is_over = false;
};

struct Followed {
  std::string name;
  int64_t starts = 0;
  BatchHistory history;
  std::string slowest_operator;  // of the latest batch
  int64_t slowest_stage_ms = 0;
  int64_t batch = -1;
  std::optional<Lag> lag;
  int64_t lags = 0;
  Timestamp told_at = 0;
};

bool covers(std::span<const BatchSample> samples, double ms) {
  return samples.size() >= kLeastSamples && static_cast<double>(samples.back().to - samples.front().from) >= ms;
}

std::optional<Lag> growing_backlog(const Stream& stream, const BatchHistory& history, const Tuning& tuning) {
  constexpr double kWindows = 5;
  constexpr double kLeastMs = kMinuteMs;
  constexpr double kLeastBytes = 64 * kMiB;
  const std::optional<Backlog>& backlog = stream.latest.value().backlog;
  if (!backlog) return std::nullopt;
  // The shortest period that is long enough, since a steady rise is ever less of a large backlog.
  std::span<const BatchSample> samples = history.samples();
  while (!samples.empty() && covers(samples.subspan(1), kWindows * tuning[kWindow])) samples = samples.subspan(1);
  if (!covers(samples, kWindows * tuning[kWindow])) return std::nullopt;
  std::vector periods{samples, history.samples()};
  for (auto longer = history.long_samples(); longer.size() >= kLeastSamples; longer = longer.last(longer.size() / 2))
    periods.push_back(longer);
  for (const auto period : periods) {
    const Thirds thirds(period);
    // What arrives during one batch is always outstanding.
    const double least = std::array{thirds.last.rows, kLeastBytes, kLeastMs}.at(static_cast<size_t>(backlog->unit));
    if (thirds.keeps_growing(&BatchSample::backlog, tuning[kGrowth]) && thirds.last.backlog > least &&
        backlog->amount >= thirds.last.backlog) {
      return Lag{.before = thirds.first, .worst = thirds.last, .since = thirds.first.to, .backlog = backlog->unit};
    }
  }
  return std::nullopt;
}

std::optional<Lag> slowing_batches(const BatchHistory& history, const Tuning& tuning) {
  constexpr double kTriggersMissed = 3;
  const std::span<const BatchSample> all = history.samples();
  const auto last_wait = std::find_if(all.rbegin(), all.rend(), [](const BatchSample& each) { return each.waited; });
  const auto back_to_back = all.last(static_cast<size_t>(last_wait - all.rbegin()));
  if (!covers(back_to_back, tuning[kWindow])) return std::nullopt;
  const Thirds thirds(back_to_back);
  const double latest_ms = median_sample(all.last(2)).batch_ms;
  if (thirds.shrinks(&BatchSample::backlog) || thirds.shrinks(&BatchSample::watermark_lag_ms) ||
      kClearChange * latest_ms < thirds.last.batch_ms) {
    return std::nullopt;  // it is catching up
  }
  // A run that works off what is there, as with `availableNow`, never waits, and its batches do not swell as they slow.
  const bool has_live_input = history.has_waited() || thirds.keeps_growing(&BatchSample::rows, kClearStep);
  // The test is made after every batch, so the growth must be far beyond what the stream's own noise gives by chance.
  constexpr double kDeviations = 5.5;
  const double third = std::floor(static_cast<double>(back_to_back.size()) / 3);
  const double by_chance = std::exp(kDeviations * history.batch_time_noise() * std::sqrt(2 / third));
  const bool grows = has_live_input &&
                     thirds.keeps_growing(&BatchSample::batch_ms, std::max(tuning[kGrowth], by_chance)) &&
                     thirds.last.batch_ms - thirds.first.batch_ms >= tuning[kExtraTime];
  const auto trigger_ms = static_cast<double>(history.trigger_ms().value_or(0));
  const bool misses_trigger = trigger_ms > 0 && !thirds.shrinks(&BatchSample::batch_ms) &&
                              std::min(thirds.middle.batch_ms, thirds.last.batch_ms) >=
                                  std::max(kTriggersMissed * trigger_ms, trigger_ms + tuning[kExtraTime]);
  if (!grows && !misses_trigger) return std::nullopt;
  const auto earlier = all.first(all.size() - back_to_back.size());
  const BatchSample before =
      earlier.empty() ? thirds.first : median_sample(earlier.last(std::min<size_t>(earlier.size(), 10)));
  return Lag{.before = before.batch_ms < thirds.first.batch_ms ? before : thirds.first,
             .worst = thirds.last,
             .since = back_to_back.front().from};
}

bool has_caught_up(const Lag& lag, const BatchHistory& history) {
  constexpr size_t kRecent = 3;
  if (history.samples().size() < kRecent) return false;
  const auto recent = history.samples().last(kRecent);
  const BatchSample now = median_sample(recent);
  if (lag.backlog) return now.backlog <= lag.before.backlog || now.backlog <= lag.worst.backlog / 10;
  return std::ranges::all_of(recent.last(2), &BatchSample::waited) ||
         now.batch_ms <= kClearStep * lag.before.batch_ms || now.to - lag.confirmed_at >= kSteadyMs;
}

std::string time_text(double ms) { return format_duration(std::llround(ms)); }
std::string count_text(double count) { return format_count(std::llround(count)); }

std::string backlog_text(Backlog::Unit unit, double amount) {
  if (unit == Backlog::Unit::offsets) return count_text(amount) + " offsets";
  return unit == Backlog::Unit::bytes ? format_bytes(std::llround(amount)) : time_text(amount);
}

void explain_slow_batches(const Lag& lag, Candidate& finding) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, kBatchPhases> kPhases{{
      {"finding the new input", "check the source: move read files out of its directory, or look at the broker"},
      {"planning", "look for a plan that grows from batch to batch, such as a union that is added to"},
      {"running the batch",
       "compare a slow batch's stages with an early one's, and check the sink and any service "
       "that the stream calls"},
      {"writing the checkpoint", "check the storage that holds the checkpoint"},
  }};
  size_t phase = 0;
  const auto growth = [&](size_t at) { return lag.worst.phase_ms.at(at) - lag.before.phase_ms.at(at); };
  for (size_t at = 1; at < kBatchPhases; ++at) phase = growth(at) > growth(phase) ? at : phase;
  const bool names_operator = phase == static_cast<size_t>(BatchPhase::running) && !lag.slowest_operator.empty();
  finding.notes.push_back(fmt::format("{} went from {} to {}{}", kPhases.at(phase).first,
                                      time_text(lag.before.phase_ms.at(phase)), time_text(lag.worst.phase_ms.at(phase)),
                                      names_operator ? "; the slowest stage is that of " + lag.slowest_operator : ""));
  finding.advice.emplace_back(std::string(kPhases.at(phase).second));
}

void explain(const Lag& lag, Candidate& finding) {
  const BatchSample& before = lag.before;
  const BatchSample& worst = lag.worst;
  const bool is_slower = worst.batch_ms >= kClearChange * before.batch_ms;
  if (worst.input_rate > kClearChange * before.input_rate || (lag.backlog && !is_slower)) {
    finding.cause = "growing_input";
    finding.notes.push_back(fmt::format("it reads {} rows a second, against {} before{}", count_text(worst.input_rate),
                                        count_text(before.input_rate),
                                        lag.backlog ? ", and more than that arrives" : ""));
    finding.advice.emplace_back(
        "give it more cores and enough source partitions to use them, and raise any limit on a batch's size, such as "
        "`maxOffsetsPerTrigger`");
  } else if (worst.state_rows > kClearChange * before.state_rows) {
    finding.cause = "growing_state";
    finding.notes.push_back(fmt::format("its state grew from {} to {} rows, with no more input than before",
                                        count_text(before.state_rows), count_text(worst.state_rows)));
    finding.advice.emplace_back(
        worst.watermark_lag_ms > 0
            ? "check that the watermark advances and is part of each stateful operator's key or condition"
            : "if old keys may be forgotten, bound the state with a watermark or a timeout, which drops late rows; "
              "otherwise give it more cores and memory");
  } else {
    finding.cause = "slow_batches";
  }
  if (is_slower && finding.cause != "growing_input") explain_slow_batches(lag, finding);
  if (finding.advice.empty()) finding.advice.emplace_back("give it more cores, or a longer trigger");
}

void report(RunInspection& inspection, const std::string& id, const Followed& stream, const Lag& lag) {
  Candidate& finding = inspection.report("", id);
  const std::string how =
      lag.backlog ? fmt::format("its backlog grew from {} to {}", backlog_text(*lag.backlog, lag.before.backlog),
                                backlog_text(*lag.backlog, lag.worst.backlog))
                  : fmt::format("its batches went from {} to {}, back to back", time_text(lag.before.batch_ms),
                                time_text(lag.worst.batch_ms));
  finding.summary =
      fmt::format("{} {} behind: {}", stream_title(stream.name, id), lag.is_over ? "fell" : "is falling", how);
  explain(lag, finding);
  if (lag.trigger_ms) finding.notes.push_back("it used to start a batch every " + format_duration(*lag.trigger_ms));
  if (lag.is_over) finding.notes.emplace_back("it has caught up since");
  if (stream.lags > 1) finding.notes.push_back("it has fallen behind " + counted(stream.lags, "time"));
  finding.impact.at_least = Severity::warning;
  finding.observed_at = lag.observed_at;
  finding.is_over = lag.is_over;
  finding.occurrences = stream.lags;
  finding.subjects.stream = stream.name;
  finding.add("batch_before_ms", std::llround(lag.before.batch_ms));
  finding.add("batch_ms", std::llround(lag.worst.batch_ms));
  finding.add("behind_for_ms", lag.confirmed_at - lag.since);
  finding.add("state_rows", std::llround(lag.worst.state_rows));
  if (lag.backlog) finding.add("backlog", std::llround(lag.worst.backlog));
  finding.add("caught_up", lag.is_over);
}

class Check : public RunCheck {
 public:
  void watch_query(Inspection& inspection) override {
    const std::optional<MicroBatch>& batch = inspection.query().batch;
    const auto found = batch ? streams_.find(batch->stream_id) : streams_.end();
    if (found == streams_.end()) return;
    Followed& stream = found->second;
    if (std::exchange(stream.batch, batch->number) != batch->number) stream.slowest_stage_ms = 0;
    for (const StageRef& ref : inspection.stages()) {
      const int64_t ms = wall_ms(ref.attempt);
      if (ms <= stream.slowest_stage_ms) continue;
      stream.slowest_stage_ms = ms;
      const Plan& plan = inspection.plan();
      const std::vector<NodeIndex> operators = operators_of(plan, ref.stage);
      const auto slowest =
          std::ranges::max_element(operators, {}, [&](NodeIndex node) { return own_time_ms(plan[node]); });
      stream.slowest_operator = slowest == operators.end() ? "" : operator_name(plan[*slowest]);
    }
  }

  bool watch_stream(const Run& run, const Stream& reported, const Tuning& tuning) override {
    if (!streams_.contains(reported.id))
      std::erase_if(streams_, [&](const auto& each) { return !run.streams.contains(each.first); });
    Followed& stream = streams_[reported.id];
    stream.name = reported.name;
    if (std::exchange(stream.starts, reported.starts) != reported.starts) stream.history = {};
    if (!reported.idle) stream.history.add(reported.latest.value());
    if (!reported.idle && !stream.history.has_new_sample()) return false;

    std::optional<Lag> seen = reported.idle ? std::nullopt : growing_backlog(reported, stream.history, tuning);
    if (!seen && !reported.idle) seen = slowing_batches(stream.history, tuning);
    const bool begins = !stream.lag || stream.lag->is_over;
    if (begins && !seen) return false;
    if (begins) stream.lag = seen;
    stream.lags += begins ? 1 : 0;
    Lag& lag = stream.lag.value();
    if (seen) {
      const auto figure = lag.backlog ? &BatchSample::backlog : &BatchSample::batch_ms;
      if (seen->worst.*figure >= lag.worst.*figure) {
        lag.worst = seen->worst;
        lag.slowest_operator = stream.slowest_operator;
      }
      lag.confirmed_at = seen->worst.to;
      lag.trigger_ms = stream.history.trigger_ms();
    }
    lag.is_over = !seen && (reported.idle || has_caught_up(lag, stream.history));
    lag.observed_at = run.latest_event_at;
    if (!begins && !lag.is_over && run.latest_event_at - stream.told_at < kRepeatMs) return false;
    stream.told_at = run.latest_event_at;
    return true;
  }

  void conclude(RunInspection& inspection) override {
    for (const auto& [id, stream] : streams_) {
      if (stream.lag) report(inspection, id, stream, *stream.lag);
    }
  }

 private:
  std::map<std::string, Followed> streams_;  // by id
};

}  // namespace

extern const Detector kDetector{
    .kind = "stream_lag",
    .name = "Stream lag",
    .title = "A stream is falling behind",
    .checks =
        R"(At least six batches have run back to back for at least `window`, and they have become `growth` times
longer or now take three trigger intervals. It is also reported if the source's backlog grows by that factor
over at least five times that period. The cause is `growing_input`, `growing_state` or `slow_batches`.)",
    .details =
        R"(Batches must also have become at least `extra_time` longer, and by far more than their usual variation. A
large first batch, an `availableNow` run and an idle stream are not reported.

The alert resolves when the stream waits for its trigger or for data again, or is back at its earlier batch time or
backlog.)",
    .hurts = R"(Results come later and later, and the source may delete data before it is read.)",
    .fix = R"(Depending on the cause, add cores, limit the state, or speed up the source, the sink or the checkpoint.)",
    .before = R"(`events.dropDuplicates(["id"])` keeps every id for ever.)",
    .after = R"(`events.withWatermark("at", "1 hour").dropDuplicatesWithinWatermark(["id"])`)",
    .thresholds = kThresholds,
    .new_run_check = new_check<Check>,
    .never_intended = true,
    .always_notifies = true,
    .depends_on = always<DependsOn::resources>};

}  // namespace sparkwatch::kinds::stream_lag
