#include "watcher/layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "model/hash.hpp"

namespace sparkwatch {
namespace {

constexpr std::string_view kInProgress = ".inprogress";
constexpr std::string_view kCompact = ".compact";
constexpr std::string_view kDatabricksCurrent = "eventlog";
constexpr std::string_view kDatabricksRolledShape = "eventlog-0000-00-00--00-00";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// A file can go between the listing and this look at it.
void add_part(LogFiles& files, Catalog& catalog, Part part, std::optional<FileStatus> status = {}) {
  if (!status) status = catalog.status(part.path);
  if (!status || status->is_folder) return;
  part.size = status->size;
  part.modified_ns = status->modified_ns;
  files.parts.push_back(std::move(part));
}

LogFiles single_file(Catalog& catalog, const LogLocation& log) {
  LogFiles files;
  add_part(files, catalog, {.path = log.path});
  const bool named_in_progress = log.path.ends_with(kInProgress);
  files.in_progress = named_in_progress && !files.parts.empty();
  if (named_in_progress && files.parts.empty()) {
    add_part(files, catalog, {.path = log.path.substr(0, log.path.size() - kInProgress.size())});
  }
  files.exists = !files.parts.empty();
  return files;
}

void add_rolling_parts(LogFiles& files, Catalog& catalog, const std::string& folder,
                       std::vector<FolderEntry>& entries) {
  for (const FolderEntry& entry : entries) {
    const std::string& name = entry.name;
    if (name.ends_with(kInProgress)) {
      if (!is_rolling_marker(name)) continue;  // a compaction under way
      files.in_progress = true;
      if (entry.status) files.marked_ns = entry.status->modified_ns;
    } else if (const std::optional<RollingPart> part = rolling_part(name)) {
      add_part(files, catalog,
               {.path = join_path(folder, name), .number = part->number, .compact = name.ends_with(kCompact)},
               entry.status);
    }
  }
  std::ranges::sort(files.parts, {}, [](const Part& part) { return std::tie(part.number, part.compact, part.path); });
}

// `eventlog` is renamed to the time of its rollover, so a part takes its number from the file before it.
void add_databricks_parts(LogFiles& files, Catalog& catalog, const std::string& folder,
                          std::vector<FolderEntry>& entries) {
  std::erase_if(entries, [](const FolderEntry& entry) { return !is_databricks_part(entry.name); });
  std::ranges::sort(entries, {}, [](const FolderEntry& entry) {
    return std::pair(without_log_suffixes(entry.name) == kDatabricksCurrent, std::string_view(entry.name));
  });
  // People unpack a part and keep the packed one.
  const auto same_part = [](const FolderEntry& one, const FolderEntry& other) {
    return without_log_suffixes(one.name) == without_log_suffixes(other.name);
  };
  entries.erase(std::unique(entries.begin(), entries.end(), same_part), entries.end());
  int64_t previous_stamp = 0;
  for (const FolderEntry& entry : entries) {
    add_part(files, catalog, {.path = join_path(folder, entry.name), .number = previous_stamp}, entry.status);
    previous_stamp = 0;
    for (const char letter : without_log_suffixes(entry.name)) {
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

int64_t LogFiles::size_before(int64_t number) const {
  int64_t total = 0;
  for (const Part& part : parts) total += part.number < number && !part.compact ? part.size : 0;
  return total;
}

int64_t LogFiles::modified_ms() const {
  int64_t latest = parts.empty() ? marked_ns : 0;  // in a bucket, a driver that is killed may leave only its marker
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
  return log.listed_files ? *log.listed_files : list_files(*log.source, log);
}

LogFiles list_files(Catalog& catalog, const LogLocation& log) {
  LogFiles files;
  if (log.layout == Layout::single) {
    files = single_file(catalog, log);
  } else if (std::optional<std::vector<FolderEntry>> entries = catalog.list_if_there(log.path)) {
    files.exists = true;
    (log.layout == Layout::rolling ? add_rolling_parts : add_databricks_parts)(files, catalog, log.path, *entries);
  }
  if (files.in_progress && !files.parts.empty()) {
    Part& last = files.parts.back();
    last.size = catalog.size_while_open(last.path, last.size);
  }
  return files;
}

bool is_rolling_folder(std::string_view name) { return name.starts_with("eventlog_v2_"); }

bool is_rolling_marker(std::string_view name) { return name.starts_with("appstatus_"); }

std::optional<RollingPart> rolling_part(std::string_view name) {
  constexpr std::string_view kPrefix = "events_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  RollingPart part;
  const auto [rest, error] = std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), part.number);
  name.remove_prefix(rest - name.data());
  if (error != std::errc() || !name.starts_with('_')) return std::nullopt;
  part.log = without_log_suffixes(name.substr(1, name.find(kCompact) - 1));
  return part;
}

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
