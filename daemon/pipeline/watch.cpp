#include "pipeline/watch.hpp"

#include <malloc.h>

#include <deque>

#include "pipeline/scanner.hpp"
#include "pipeline/scheduler.hpp"

namespace sparkwatch {

struct Watch::Parts {
  Parts(const std::vector<std::string>& directories, const WatchOptions& watch_options, AnalysisOptions options,
        LogRegistry& registry)
      : watching(watch_options), analysis(std::move(options)), scheduler(directories, {watching, analysis, registry}) {}

  WatchOptions watching;
  AnalysisOptions analysis;
  Scheduler scheduler;
  std::deque<Scanner> scanners;  // a thread each, so that a directory that hangs delays no other
};

Watch::Watch(const std::vector<std::string>& directories, const WatchOptions& watching, AnalysisOptions analysis,
             LogRegistry& registry)
    : parts_(std::make_unique<Parts>(directories, watching, std::move(analysis), registry)) {
  // Left alone, glibc raises this threshold. Read buffers then come from the heap, and their holes are never given
  // back.
  mallopt(M_MMAP_THRESHOLD, 64 << 10);
  for (const std::string& directory : directories) {
    Scanner& scanner = parts_->scanners.emplace_back(directory, parts_->scanners.size(), parts_->scheduler);
    parts_->scheduler.spawn([&scanner] { scanner.run(); });
  }
}

Watch::~Watch() {
  while (!stop(std::chrono::minutes(1))) {
  }
}

WatchStatus Watch::status() const { return parts_->scheduler.status(); }

bool Watch::stop(std::chrono::milliseconds patience) { return parts_->scheduler.stop(patience); }

}  // namespace sparkwatch
