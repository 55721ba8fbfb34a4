#include "pipeline/log_analysis.hpp"

#include <fmt/format.h>

#include <array>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

std::string why_not_a_log(std::string_view first_bytes) {
  constexpr auto kOtherFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\xFF\xFE", "it is UTF-16 text; save it as UTF-8, as Spark wrote it"},
      {"\xFE\xFF", "it is UTF-16 text; save it as UTF-8, as Spark wrote it"},
      {"PK\x03\x04", "it is a zip file; give it a name that ends in .zip"},
      {"BZh", "it is compressed with bzip2; unpack it first"},
      {"\3757zXZ", "it is compressed with xz; unpack it first"},
      {"\x04\x22\x4D\x18", "it is in the lz4 program's format, which is not Spark's; unpack it first"},
      {"\x28\xB5\x2F\xFD", "it is compressed twice; unpack it once"},
  });
  for (const auto& [magic, reason] : kOtherFormats) {
    if (first_bytes.starts_with(magic)) return fmt::format("not a Spark event log: {}", reason);
  }
  return "not a Spark event log: its first lines are not Spark's JSON events, one to a line";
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
  if (has_events() || batch.good_lines > 0 || batch.first_bytes.empty()) return;
  // A part that begins in the middle of a line, or a log that is cut within its first, gets the benefit of the doubt.
  const bool is_blank = batch.entries.empty() && !batch.ends_in_cut_line;
  if (!is_blank && !kEventStart.starts_with(batch.first_bytes)) throw NotALog(why_not_a_log(batch.first_bytes));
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
      reconstructor_.apply(std::move(event), {batch.file, line});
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

void LogAnalysis::close() {
  if (run_.id.empty() && run_.name.empty()) {
    run_.note_gap("The log has no application start, so the application's name and id are unknown.");
  }
  if (run_.status == Status::running) {
    run_.note_gap("The log has no end: the application is still running, or it died, or the log was cut short.");
  }
  reviewer_.move_to(reader_.position());
  reconstructor_.close();
  reviewer_.review_run(true);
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
