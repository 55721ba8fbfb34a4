#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "events/events.hpp"
#include "events/property_filter.hpp"
#include "pipeline/memory_budget.hpp"
#include "watcher/log_reader.hpp"

namespace sparkwatch {

// What one chunk of lines held. Unused events are left out.
struct EventBatch {
  struct Entry {
    events::Event event;
    int64_t line = 0;    // from 0, within the chunk
    int64_t offset = 0;  // of the line, within the chunk
  };

  std::vector<Entry> entries;
  size_t bytes = 0;
  int64_t lines = 0;
  int64_t good_lines = 0;
  bool ends_in_cut_line = false;  // which is not among the entries
  std::string first_bytes;

  std::string file;
  Position start;
  bool follows_overlong_line = false;
  bool precedes_damage = false;
  std::string gap;
};

struct ReadProgress {
  int64_t bytes = 0;
  bool caught_up = false;
  bool needs_memory = false;  // it stopped within a long line, for which the budget has no room
};

struct ReadOptions {
  int64_t bytes = 0;  // about this many are read
  GapPolicy gap_policy = GapPolicy::wait;
  unsigned helpers = 0;
  MemoryShare* memory = nullptr;  // null for no limit
};

// Chunks are decoded side by side, on this thread and up to `helpers` more, and handed to
// `apply` one at a time, in order. An exception from the reader or from `apply` is thrown here.
ReadProgress stream_events(LogReader& reader, const events::PropertyFilter& filter, const ReadOptions& options,
                           const std::function<void(EventBatch&)>& apply);

}  // namespace sparkwatch
