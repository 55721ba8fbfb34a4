#include "watcher/layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/hash.hpp"

namespace sparkwatch {
namespace {

constexpr std::string_view kInProgress = ".inprogress";
constexpr std::string_view kDatabricksCurrent = "eventlog";
constexpr std::string_view kDatabricksRolledShape = "eventlog-0000-00-00--00-00";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// A file can go between the listing and this look at it.
void add_part(LogFiles& files, Source& source, Part part, std::optional<FileStatus> status = {}) {
  if (!status) status = source.status(part.path);
  if (!status || status->is_folder) return;
  part.size = status->size;
  part.modified_ns = status->modified_ns;
  files.parts.push_back(std::move(part));
}

LogFiles single_file(const LogLocation& log) {
  LogFiles files;
  add_part(files, *log.source, {.path = log.path});
  const bool named_in_progress = log.path.ends_with(kInProgress);
  files.in_progress = named_in_progress && !files.parts.empty();
  if (named_in_progress && files.parts.empty()) {
    add_part(files, *log.source, {.path = log.path.substr(0, log.path.size() - kInProgress.size())});
  }
  files.exists = !files.parts.empty();
  return files;
}

void add_rolling_parts(LogFiles& files, const LogLocation& log) {
  constexpr std::string_view kPrefix = "events_";
  for (const FolderEntry& entry : log.source->list(log.path)) {
    const std::string& name = entry.name;
    if (name.ends_with(kInProgress)) {  // the marker, or a compaction under way
      files.in_progress |= name.starts_with("appstatus_");
    } else if (name.starts_with(kPrefix)) {
      Part part{.path = join_path(log.path, name), .compact = name.ends_with(".compact")};
      const auto [rest, error] = std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), part.number);
      if (error == std::errc() && *rest == '_') add_part(files, *log.source, std::move(part), entry.status);
    }
  }
  std::ranges::sort(files.parts, {}, [](const Part& part) { return std::tie(part.number, part.compact, part.path); });
}

// `eventlog` is renamed to the time of its rollover, so a part takes its number from the file before it.
void add_databricks_parts(LogFiles& files, const LogLocation& log) {
  std::vector<std::string> names;
  for (FolderEntry& entry : log.source->list(log.path)) {
    if (is_databricks_part(entry.name)) names.push_back(std::move(entry.name));
  }
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair(without_log_suffixes(name) == kDatabricksCurrent, std::string_view(name));
  });
  // People unpack a part and keep the packed one.
  const auto same_part = [](std::string_view one, std::string_view other) {
    return without_log_suffixes(one) == without_log_suffixes(other);
  };
  names.erase(std::unique(names.begin(), names.end(), same_part), names.end());
  int64_t previous_stamp = 0;
  for (const std::string& name : names) {
    add_part(files, *log.source, {.path = join_path(log.path, name), .number = previous_stamp});
    previous_stamp = 0;
    for (const char letter : without_log_suffixes(name)) {
      if (is_digit(letter)) previous_stamp = previous_stamp * 10 + (letter - '0');
    }
  }
}

}  // namespace

int64_t LogFiles::size() const {
  int64_t total = 0;
  for (const Part& part : parts) total += part.size;
  return total;
}

int64_t LogFiles::modified_ms() const {
  int64_t latest = 0;
  for (const Part& part : parts) latest = std::max(latest, part.modified_ns);
  return latest / 1'000'000;
}

uint64_t LogFiles::signature() const {
  uint64_t hash = 0;
  for (const Part& part : parts) {
    const std::array facts{part.number, part.size, part.modified_ns};
    hash = stable_hash({reinterpret_cast<const char*>(facts.data()), sizeof(facts)}, hash);
  }
  return hash;
}

LogFiles list_files(const LogLocation& log) {
  if (log.layout == Layout::single) return single_file(log);
  LogFiles files{.exists = log.source->status(log.path).has_value()};
  if (files.exists) (log.layout == Layout::rolling ? add_rolling_parts : add_databricks_parts)(files, log);
  return files;
}

bool is_rolling_folder(std::string_view name) { return name.starts_with("eventlog_v2_"); }

bool is_databricks_part(std::string_view name) {
  if (!name.starts_with(kDatabricksCurrent)) return false;
  const auto digits_as_zero = [](char letter) { return is_digit(letter) ? '0' : letter; };
  name = without_log_suffixes(name);
  return name == kDatabricksCurrent || std::ranges::equal(name, kDatabricksRolledShape, {}, digits_as_zero);
}

std::string_view without_log_suffixes(std::string_view path) {
  if (path.ends_with(kInProgress)) path.remove_suffix(kInProgress.size());
  for (const std::string_view codec : {".zstd", ".lz4", ".lzf", ".snappy", ".gz", ".zst"}) {
    if (path.ends_with(codec)) return path.substr(0, path.size() - codec.size());
  }
  return path;
}

}  // namespace sparkwatch
