#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "watcher/source.hpp"

namespace sparkwatch {

enum class Layout : uint8_t {
  single,      // BASE[.codec][.inprogress]
  rolling,     // eventlog_v2_BASE/events_N_BASE[.codec][.compact], beside appstatus_BASE[.inprogress]
  databricks,  // eventlog-YYYY-MM-DD--HH-MM.gz, then eventlog
};

struct Part {
  std::string path;
  int64_t number = 0;    // stays the same when the file is renamed or rolled over
  bool compact = false;  // stands in for all parts up to its number
  int64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const Part&) const = default;
};

// A log's files at one moment.
struct LogFiles {
  std::vector<Part> parts;  // by number, a compact part after its plain namesake
  bool exists = false;
  bool in_progress = false;  // by name, which a driver that dies leaves behind
  int64_t marked_ns = 0;     // when a rolling log's marker was made, if the listing says

  [[nodiscard]] int64_t size() const;
  // Of the parts with a lower number, without compact ones.
  [[nodiscard]] int64_t size_before(int64_t number) const;
  [[nodiscard]] int64_t modified_ms() const;
  // Changes whenever there may be something new to read.
  [[nodiscard]] uint64_t signature() const;
};

struct LogLocation {
  std::shared_ptr<Source> source;
  std::string path;  // the file of a single log, otherwise the folder
  Layout layout = Layout::single;
  std::shared_ptr<const LogFiles> listed_files;  // as the scan that found it saw it, where that came for free
};

// What was listed_files, if anything. Otherwise it asks the source.
LogFiles list_files(const LogLocation& log);
LogFiles list_files(Catalog& catalog, const LogLocation& log);

bool is_rolling_folder(std::string_view name);
bool is_rolling_marker(std::string_view name);
struct RollingPart {
  int64_t number = 0;
  std::string_view log;  // BASE
};
// Empty if this is not the name of one.
std::optional<RollingPart> rolling_part(std::string_view name);
bool is_databricks_part(std::string_view name);

// The path without `.inprogress` and the codec's suffix, which come and go while the log stays the same.
std::string_view without_log_suffixes(std::string_view path);

}  // namespace sparkwatch
