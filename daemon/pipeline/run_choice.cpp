#include "pipeline/run_choice.hpp"

#include <re2/re2.h>

#include <exception>

#include "model/units.hpp"
#include "pipeline/log_analysis.hpp"

namespace sparkwatch {
namespace {

// Ends the reading at the application's start.
struct StartFinder : LogReceiver {
  struct Found : std::exception {};

  void on_start(const Run& /*run*/) override { throw Found(); }
  void on_review(const Review& /*review*/) override {}
  void on_stage(const Run& /*run*/, const StageSummary& /*stage*/, Position /*position*/) override {}
  void on_skipped_line(const SkippedLine& /*line*/, Position /*position*/) override {}
};

bool starts_as(const std::string& id_or_name, const LogLocation& log, const AnalysisOptions& options) {
  // Only the settings and the first executors come before the start.
  constexpr int64_t kMostBytesBeforeStart = 16 * kMiB;
  StartFinder finder;
  LogAnalysis analysis(log, options, finder);
  try {
    analysis.reader().refresh(list_files(log));
    ReadProgress progress;
    for (int64_t bytes = 0; !progress.caught_up && bytes < kMostBytesBeforeStart; bytes += progress.bytes) {
      progress = analysis.advance({.bytes = 1, .gap_policy = GapPolicy::finish});
    }
    return false;
  } catch (const StartFinder::Found&) {
    const Run& run = analysis.run();
    return run.id == id_or_name || run.name == id_or_name || run.job.app_name() == id_or_name;
  } catch (const NotALog&) {
    return !id_in_file_name(log.path).empty();
  } catch (const SourceError&) {
    return true;
  }
}

}  // namespace

std::string id_in_file_name(const std::string& path) {
  static const RE2 kName(R"((?:^|/)(app-\d+-\d+|application_\d+_\d+|local-\d+|spark-[0-9a-f]{32})(_\d+)?)"
                         R"((\.(lz4|lzf|snappy|zstd|gz))?(\.inprogress)?$)");
  std::string id;
  RE2::PartialMatch(path, kName, &id);
  return id;
}

bool is_log_of(const std::string& id_or_name, const LogLocation& log, const AnalysisOptions& options) {
  static const RE2 kRollingFolder("eventlog_v2_([^/]*)/*$");
  std::string name = log.path;
  RE2::Replace(&name, kRollingFolder, R"(\1)");
  const std::string named_id = id_in_file_name(name);
  if (!named_id.empty() && id_in_file_name(id_or_name) == id_or_name) return named_id == id_or_name;
  return starts_as(id_or_name, log, options);
}

}  // namespace sparkwatch
