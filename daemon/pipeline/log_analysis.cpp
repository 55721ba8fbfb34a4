#include "pipeline/log_analysis.hpp"

#include <fmt/format.h>

#include "model/text.hpp"
#include "model/units.hpp"
#include "watcher/bundle.hpp"

namespace sparkwatch {
namespace {

std::string why_not_a_log(Source& source, const std::string& path, std::string_view first_bytes) {
  if (first_bytes.starts_with("\xFF\xFE") || first_bytes.starts_with("\xFE\xFF")) {
    return "it is UTF-16 text; save it as UTF-8, as Spark wrote it";
  }
  if (first_bytes.starts_with("\xEF\xBB\xBF")) first_bytes.remove_prefix(3);
  const bool is_array = first_bytes.starts_with('[') && trimmed(first_bytes.substr(1)).starts_with('{');
  if (is_array || trimmed(first_bytes.substr(0, first_bytes.find('\n'))) == "{") {
    return fmt::format(
        "its JSON is not one event to a line; if it is a reformatted log, undo that with `jq -c {} FILE > NEW`",
        is_array ? "'.[]'" : ".");
  }
  const std::string compression = compression_of(source, path);
  if (!compression.empty() && compression != "gzip" && compression != "zstd") {
    return fmt::format("it is compressed with {}, and not by Spark; unpack it first", compression);
  }
  return "its first lines are not Spark's JSON events, one to a line";
}

// How much of a running application's log Spark may be holding back, where that never includes the end of a stage.
std::optional<int64_t> most_bytes_unflushed(std::optional<Codec> codec, const Run& run) {
  if (codec == Codec::zstd) return 270 * kKiB;
  if (codec == Codec::plain || codec == Codec::snappy) return 140 * kKiB;
  if (codec == Codec::lzf && !run.spark_at_least(4, 0)) return 172 * kKiB;
  return std::nullopt;
}

}  // namespace

LogAnalysis::LogAnalysis(const LogLocation& log, const AnalysisOptions& options, LogReceiver& receiver)
    : filter_(options.mapped_properties),
      receiver_(receiver),
      reader_(log),
      reviewer_(run_, log.path, options, receiver),
      redactor_(run_, options.redactor),
      reconstructor_(run_, reviewer_, redactor_) {}

ReadProgress LogAnalysis::advance(const ReadOptions& options) {
  const ReadProgress progress = stream_events(reader_, filter_, options, [this](EventBatch& batch) { apply(batch); });
  if (progress.caught_up) reconstructor_.each_open_query([&](Query& query) { reviewer_.review_stages(query, true); });
  if (options.memory == nullptr) return progress;
  size_t held = reader_.unfinished_line_size();
  reconstructor_.each_open_query([&](const Query& query) {
    for (const LoggedPlan& plan : query.logged_plans) held += plan.json.size();
  });
  options.memory->shrink_to(held < kLongLineStep ? 0 : static_cast<int64_t>(held));
  return progress;
}

void LogAnalysis::refuse_other_files(const EventBatch& batch) const {
  constexpr std::string_view kEventStart = R"({"Event")";
  if (has_events() || batch.first_bytes.empty() || kEventStart.starts_with(batch.first_bytes)) return;
  // A tar file has whole lines of its logs in it, which must not be taken for one log.
  if (!batch.first_bytes.starts_with('{') && is_bundle(reader_.source(), batch.file)) {
    throw NotALog("not a Spark event log: it is a zip or tar file; unpack it, or end its name in .zip or .tar");
  }
  // A part that begins in the middle of a line gets the benefit of the doubt.
  if (batch.good_lines > 0 || (batch.entries.empty() && !batch.ends_in_cut_line)) return;
  throw NotALog("not a Spark event log: " + why_not_a_log(reader_.source(), batch.file, batch.first_bytes));
}

void LogAnalysis::apply(EventBatch& batch) {
  refuse_other_files(batch);
  good_lines_ += batch.good_lines;
  if (part_ != batch.start.part) lines_before_ = 0;
  part_ = batch.start.part;
  reviewer_.move_to(batch.start);
  if (batch.follows_overlong_line) {
    reviewer_.skip({batch.file, ++lines_before_, SkipReason::too_long, "longer than " + format_bytes(kLongestLine)});
  }
  for (auto& [event, line_in_chunk, offset] : batch.entries) {
    const int64_t line = lines_before_ + line_in_chunk + 1;
    reviewer_.move_to({batch.start.part, batch.start.offset + offset});
    if (const auto* bad = std::get_if<events::BadLine>(&event)) {
      reviewer_.skip({batch.file, line, bad->reason, bad->detail});
    } else {
      redactor_.redact(event);
      const bool is_start = std::holds_alternative<events::ApplicationStart>(event);
      reconstructor_.apply(std::move(event), {batch.file, line});
      if (is_start) {
        reviewer_.name_job();
        receiver_.on_start(run_);
      }
      if (reviewer_.is_run_review_due()) {
        reconstructor_.update_account();
        reviewer_.review_run(false);
      }
    }
  }
  if (batch.precedes_damage) {
    reviewer_.skip(
        {batch.file, lines_before_ + 1, SkipReason::malformed, "the file cannot be decompressed from here on"});
  }
  lines_before_ += batch.lines;
  reviewer_.name_job();
  if (!batch.gap.empty()) {
    run_.note_gap(batch.gap);
  } else if (batch.ends_in_cut_line) {
    run_.note_gap(
        fmt::format("{} is cut off in line {}.", batch.file.substr(batch.file.rfind('/') + 1), lines_before_));
  }
}

void LogAnalysis::review_run() {
  reviewer_.move_to(reader_.position());
  reconstructor_.update_account();
  reviewer_.review_run(false);
}

DriverSilence LogAnalysis::judge_driver(int64_t log_silent_ms) {
  // Other codecs can hold back the very event that ends the work.
  const std::optional<int64_t> unflushed = most_bytes_unflushed(reader_.codec(), run_);
  if (!unflushed || run_.has_ended()) return DriverSilence::no_work;
  return judge_driver_silence(run_, reconstructor_.busy_queries(), log_silent_ms, *unflushed,
                              reviewer_.current_tuning());
}

void LogAnalysis::note_lost_driver(int64_t log_silent_ms) {
  using enum RunFailure::Sign;
  const DriverSilence verdict = judge_driver(log_silent_ms);
  if (verdict != DriverSilence::proof && verdict != DriverSilence::unexplained) return;
  const std::vector<const Query*> busy = reconstructor_.busy_queries();
  const RunFailure::Sign sign = verdict == DriverSilence::proof           ? silence
                                : run_.executors.empty() && !busy.empty() ? no_executors
                                                                          : idle_timeout;
  RunFailure& failure =
      run_.failures.emplace_back(busy.empty() ? RunFailure{.sign = sign} : failure_in(*busy.back(), sign));
  failure.time = run_.latest_event_at;
  failure.silent_ms = log_silent_ms;
}

void LogAnalysis::close(const Closing& closing) {
  run_.was_retried = closing.was_retried;
  if (closing.silent_ms) note_lost_driver(*closing.silent_ms);
  if (run_.id.empty() && run_.name.empty()) {
    run_.note_gap("The log has no application start, so the application's name and id are unknown.");
  }
  if (run_.status == Status::running) {
    run_.note_gap("The log has no end: the application is still running, or it died, or the log was cut short.");
  }
  reviewer_.move_to(reader_.position());
  reconstructor_.close();
  if (closing.gives_up && !run_.has_ended()) run_.status = Status::unfinished;
  reviewer_.review_run(true);
}

OpenRun LogAnalysis::open_run(int64_t log_silent_ms) {
  OpenRun open{.run = run_, .now = run_.latest_event_at + log_silent_ms};
  reconstructor_.each_open_query([&](const Query& query) { open.queries.push_back(&query); });
  return open;
}

bool LogAnalysis::review_silence(int64_t log_silent_ms) {
  const std::optional<int64_t> unflushed = most_bytes_unflushed(reader_.codec(), run_);
  if (!unflushed || run_.status != Status::running) return false;
  reviewer_.move_to(reader_.position());
  const Silence silence{.now = run_.latest_event_at + log_silent_ms, .unflushed_bytes = *unflushed};
  bool found = false;
  reconstructor_.each_open_query([&](Query& query) { found |= reviewer_.review_silence(query, silence); });
  return found;
}

}  // namespace sparkwatch
