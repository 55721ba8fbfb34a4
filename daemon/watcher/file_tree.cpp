#include "watcher/file_tree.hpp"

namespace sparkwatch {

FileTree::FileTree(std::string root, FileStatus root_status) : root_(std::move(root)), root_status_(root_status) {}

void FileTree::add(std::string_view path_under_root, FileStatus file) {
  std::string path = join_path(root_, std::string(path_under_root));
  const size_t start = path.size() - path_under_root.size();
  for (size_t slash = path.find('/', start); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    entries_[path.substr(0, slash)] = root_status_;
  }
  entries_.try_emplace(std::move(path), file);
}

std::vector<FolderEntry> FileTree::list(const std::string& folder) {
  const std::string prefix = join_path(folder, "");
  std::vector<FolderEntry> listed;
  for (auto entry = entries_.lower_bound(prefix); entry != entries_.end() && entry->first.starts_with(prefix);
       ++entry) {
    const auto& [path, found] = *entry;
    if (path.size() == prefix.size() || path.find('/', prefix.size()) != std::string::npos) continue;
    listed.push_back({.name = path.substr(prefix.size()),
                      .is_folder = found.is_folder,
                      .version = static_cast<uint64_t>(found.modified_ns),
                      .status = found});
  }
  return listed;
}

std::optional<FileStatus> FileTree::status(const std::string& path) {
  if (path == root_) return root_status_;
  const auto entry = entries_.find(path);
  return entry == entries_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace sparkwatch
