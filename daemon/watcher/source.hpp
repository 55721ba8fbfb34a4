#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace sparkwatch {

// A file or folder that could not be read this time.
class SourceError : public std::runtime_error {
 public:
  SourceError(std::string failed_path, std::string reason)
      : std::runtime_error(failed_path + ": " + reason), path(std::move(failed_path)), cause(std::move(reason)) {}

  std::string path;
  std::string cause;
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  bool is_link = false;
  uint64_t version = 0;  // changes when another file takes the name; a listing gives it for free
};

struct FileStatus {
  bool is_folder = false;
  int64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileStatus&) const = default;
};

class File {
 public:
  virtual ~File() = default;
  // Fills `into` as far as the file goes.
  virtual size_t read(int64_t offset, std::span<char> into) = 0;
};

// Somewhere that logs are kept. Every call may throw SourceError, may hang, and may come from any thread.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::vector<FolderEntry> list(const std::string& folder) = 0;
  // Empty if there is nothing at the path.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  virtual std::unique_ptr<File> open(const std::string& path) = 0;
};

std::shared_ptr<Source> local_source();

// A zip file on a local disk, as a folder at its own path.
std::shared_ptr<Source> zip_source(const std::string& zip_path);

inline std::string join_path(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + '/' + name;
}

}  // namespace sparkwatch
