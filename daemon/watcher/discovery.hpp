#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "watcher/layout.hpp"

namespace sparkwatch {

// Finds the logs under a path by their names alone, so that a scan of a large directory opens no log.
class Discovery {
 public:
  // `version` changes when another file or folder takes the log's name, and after a survey whenever its files change.
  using OnLog = std::function<void(LogLocation log, uint64_t version)>;
  using OnError = std::function<void(const SourceError&)>;

  // The location may be a log, a bundle or a directory of those at any depth. A remote one may hold `*`.
  Discovery(std::shared_ptr<Source> source, std::string location);

  // What every log's path starts with: the location, or the folder above its first `*`.
  [[nodiscard]] const std::string& root() const { return root_; }

  // What cannot be listed goes to `on_error`, and the rest is still scanned.
  void scan(const OnLog& on_log, const OnError& on_error);

 private:
  struct Bundle {
    FileStatus status;
    std::shared_ptr<Source> source;
  };
  struct Folder {
    std::shared_ptr<Source> source;  // empty for a bundle that is yet to be opened
    std::string path;
  };
  struct Scan {
    const OnLog& on_log;
    std::unique_ptr<Catalog> survey;
    std::vector<Folder> pending;
    std::set<std::filesystem::path> linked;  // the real paths of the root and of the links followed
    std::map<std::string, Bundle> bundles;
  };

  [[nodiscard]] bool fits_pattern(const std::string& path, const FolderEntry& entry) const;
  Catalog& catalog_of(const Scan& scan, const std::shared_ptr<Source>& source) const;
  void report(const Scan& scan, LogLocation log, uint64_t version) const;
  void scan_root(Scan& scan);
  void scan_folder(Scan& scan, Folder folder);
  std::shared_ptr<Source> open_bundle(Scan& scan, const std::string& path);

  std::shared_ptr<Source> source_;
  std::string root_;
  std::vector<std::string> pattern_;       // for the names at each depth under the root
  std::map<std::string, Bundle> bundles_;  // from the last scan, so that an unchanged bundle is listed once
};

}  // namespace sparkwatch
