#pragma once

#include <map>
#include <string>
#include <string_view>

#include "watcher/source.hpp"

namespace sparkwatch {

// A flat list of files, as in a tar file or a bucket, seen as folders.
class FileTree : public Catalog {
 public:
  FileTree(std::string root, FileStatus root_status);

  // Also adds the folders on the way.
  void add(std::string_view path_under_root, FileStatus file);
  [[nodiscard]] bool is_empty() const { return entries_.empty(); }

  std::vector<FolderEntry> list(const std::string& folder) override;
  std::optional<FileStatus> status(const std::string& path) override;

 private:
  std::string root_;
  FileStatus root_status_;
  std::map<std::string, FileStatus> entries_;
};

}  // namespace sparkwatch
