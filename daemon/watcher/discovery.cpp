#include "watcher/discovery.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "watcher/bundle.hpp"
#include "watcher/log_name.hpp"

namespace sparkwatch {
namespace {

// Checksums and editors' and copiers' temporary files begin with a dot; Hadoop's own files with an underscore.
// EMR marks a folder in a bucket with an empty file.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || name.starts_with('_') || name == "lost+found" || name.ends_with("_$folder$");
}

// The parts of one rolling log make a folder that log, whatever it has been renamed to.
bool holds_one_rolling_log(const std::vector<FolderEntry>& entries) {
  std::set<std::string_view> logs;
  for (const FolderEntry& entry : entries) {
    if (const auto part = rolling_part(entry.name); part && !entry.is_folder) logs.insert(part->log);
  }
  return logs.size() == 1;
}

std::filesystem::path real_path(const std::string& path) {
  std::error_code ignored;  // listing the path will say what is wrong
  return std::filesystem::canonical(path, ignored);
}

// A link into or above what is scanned already would give its logs twice, or without end.
bool leads_somewhere_new(std::set<std::filesystem::path>& scanned, const std::string& link) {
  const std::filesystem::path target = real_path(link);
  const bool overlaps = std::ranges::any_of(scanned, [&](const std::filesystem::path& other) {
    const auto [in_target, in_other] = std::ranges::mismatch(target, other);
    return in_target == target.end() || in_other == other.end();
  });
  return !overlaps && scanned.insert(target).second;
}

FileStatus status_of(Catalog& catalog, const std::string& path) {
  const std::optional<FileStatus> status = catalog.status(path);
  if (!status) throw SourceError(path, "No such file or directory");
  return *status;
}

}  // namespace

Discovery::Discovery(std::shared_ptr<Source> source, std::string location)
    : source_(std::move(source)), root_(std::move(location)) {
  const size_t star = root_.find('*');
  if (star == std::string::npos || !source_->traits().is_remote) return;
  const size_t slash = root_.rfind('/', star);
  const size_t start = (slash == std::string::npos ? root_.find(':') : slash) + 1;
  for (const auto& name : std::filesystem::path(root_.substr(start))) pattern_.push_back(name);
  root_.resize(start);
  if (root_.ends_with('/') && !root_.ends_with("//") && !root_.ends_with(":/")) root_.pop_back();
}

void Discovery::scan(const OnLog& on_log, const OnError& on_error) {
  Scan scan{.on_log = on_log};
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const SourceError& error) {
      on_error(error);
    }
  };
  attempt([&] { scan_root(scan); });
  const bool listed = !scan.pending.empty();
  while (!scan.pending.empty()) {
    Folder folder = std::move(scan.pending.back());
    scan.pending.pop_back();
    attempt([&] { scan_folder(scan, std::move(folder)); });
  }
  if (listed) bundles_ = std::move(scan.bundles);
}

bool Discovery::fits_pattern(const std::string& path, const FolderEntry& entry) const {
  if (pattern_.empty()) return true;
  const auto depth = static_cast<size_t>(std::ranges::count(relative_path(root_, path), '/'));
  if (depth >= pattern_.size()) return true;
  const bool leads_on = entry.is_folder && !is_rolling_folder(entry.name);
  return (leads_on || depth + 1 == pattern_.size()) && ::fnmatch(pattern_[depth].c_str(), entry.name.c_str(), 0) == 0;
}

Catalog& Discovery::catalog_of(const Scan& scan, const std::shared_ptr<Source>& source) const {
  return scan.survey && source == source_ ? *scan.survey : *source;
}

void Discovery::report(const Scan& scan, LogLocation log, uint64_t version) const {
  if (scan.survey && log.source == source_) {
    log.listed_files = std::make_shared<const LogFiles>(list_files(*scan.survey, log));
    version = log.listed_files->signature() + (log.listed_files->in_progress ? 1 : 0);
  }
  scan.on_log(std::move(log), version);
}

void Discovery::scan_root(Scan& scan) {
  scan.survey = source_->survey(root_);
  const std::filesystem::path real_root =
      source_->traits().is_remote ? std::filesystem::path(root_) : *scan.linked.insert(real_path(root_)).first;
  if (!status_of(catalog_of(scan, source_), root_).is_folder) {
    // A remote file's first bytes are not worth a request at every scan.
    const bool is_packed = source_->traits().is_remote ? has_bundle_name(root_) : is_bundle(*source_, root_);
    if (is_packed) return scan.pending.push_back({.path = root_});
    report(scan, {source_, root_, Layout::single}, 0);
  } else if (is_rolling_folder(real_root.filename().native())) {
    report(scan, {source_, root_, Layout::rolling}, 0);
  } else {
    scan.pending.push_back({source_, root_});
  }
}

void Discovery::scan_folder(Scan& scan, Folder folder) {
  if (!folder.source) folder.source = open_bundle(scan, folder.path);
  bool has_databricks_parts = false;
  const std::vector<FolderEntry> entries = catalog_of(scan, folder.source).list(folder.path);
  const bool is_rolling = holds_one_rolling_log(entries);
  std::optional<uint64_t> rolling_version;
  for (const FolderEntry& entry : entries) {
    if (is_hidden(entry.name)) continue;
    std::string path = join_path(folder.path, entry.name);
    if (!fits_pattern(path, entry)) continue;
    if (entry.is_folder && is_rolling_folder(entry.name)) {
      report(scan, {folder.source, std::move(path), Layout::rolling}, entry.version);
    } else if (entry.is_folder) {
      if (!entry.is_link || leads_somewhere_new(scan.linked, path))
        scan.pending.push_back({folder.source, std::move(path)});
    } else if (has_bundle_name(entry.name) && folder.source == source_) {
      scan.pending.push_back({.path = std::move(path)});
    } else if (is_rolling && (rolling_part(entry.name) || is_rolling_marker(entry.name))) {
      rolling_version = rolling_version.value_or(0) + entry.version;
    } else if (is_databricks_part(entry.name)) {
      has_databricks_parts = true;
    } else {
      report(scan, {folder.source, std::move(path), Layout::single}, entry.version);
    }
  }
  if (rolling_version) report(scan, {folder.source, folder.path, Layout::rolling}, *rolling_version);
  if (has_databricks_parts) report(scan, {folder.source, folder.path, Layout::databricks}, 0);
}

std::shared_ptr<Source> Discovery::open_bundle(Scan& scan, const std::string& path) {
  const FileStatus status = status_of(catalog_of(scan, source_), path);
  const auto known = bundles_.find(path);
  const bool unchanged = known != bundles_.end() && known->second.status == status;
  return (scan.bundles[path] = {status, unchanged ? known->second.source : bundle_source(source_, path, status)})
      .source;
}

}  // namespace sparkwatch
