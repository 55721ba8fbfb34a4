#include "pipeline/watch.hpp"

#include <deque>

#include "pipeline/scanner.hpp"
#include "pipeline/scheduler.hpp"

namespace sparkwatch {

struct Watch::Parts {
  Parts(const std::vector<std::string>& directories, const WatchOptions& watch_options, AnalysisOptions options,
        LogRegistry& registry)
      : watching(watch_options),
        analysis(std::move(options)),
        scheduler(directories, {watching, analysis, registry, budget}) {}

  WatchOptions watching;
  AnalysisOptions analysis;
  MemoryBudget budget;
  Scheduler scheduler;
  std::deque<Scanner> scanners;  // a thread each, so that a directory that hangs delays no other
};

Watch::Watch(const std::vector<std::string>& directories, const WatchOptions& watching, AnalysisOptions analysis,
             LogRegistry& registry)
    : parts_(std::make_unique<Parts>(directories, watching, std::move(analysis), registry)) {
  for (const std::string& directory : directories) {
    parts_->scanners.emplace_back(directory, parts_->scanners.size(), parts_->scheduler);
  }
  for (Scanner& scanner : parts_->scanners) parts_->scheduler.spawn([&scanner] { scanner.run(); });
}

Watch::~Watch() {
  while (!stop(std::chrono::minutes(1))) {
  }
}

WatchStatus Watch::status() const {
  WatchStatus status = parts_->scheduler.status();
  for (size_t index = 0; index < status.directories.size(); ++index) {
    const Scanner& scanner = parts_->scanners[index];
    status.directories[index].last_new_log = scanner.last_new_log();
    if (scanner.source().traits().is_remote) status.directories[index].requests = scanner.source().requests();
  }
  return status;
}

bool Watch::stop(std::chrono::milliseconds timeout) {
  parts_->scheduler.stop({});  // first, so that nothing takes the interruption for a fault
  for (const Scanner& scanner : parts_->scanners) scanner.source().interrupt();
  return parts_->scheduler.stop(timeout);
}

}  // namespace sparkwatch
