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

struct FileStatus {
  bool is_folder = false;
  int64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileStatus&) const = default;
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  bool is_link = false;
  uint64_t version = 0;              // changes when another file takes the name; a listing gives it for free
  std::optional<FileStatus> status;  // if the listing gives that for free too
};

class File {
 public:
  virtual ~File() = default;
  // Fills `into` as far as the file goes.
  virtual size_t read(int64_t offset, std::span<char> into) = 0;
};

// Names, sizes and times.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual std::vector<FolderEntry> list(const std::string& folder) = 0;
  // Empty if there is nothing at the path.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  // Empty if the folder is gone. Where a call is a request, it is worth doing in one.
  virtual std::optional<std::vector<FolderEntry>> list_if_there(const std::string& folder) {
    return status(folder) ? std::optional(list(folder)) : std::nullopt;
  }
  // The true size of a file that may still be open.
  virtual int64_t size_while_open(const std::string& /*path*/, int64_t listed_size) { return listed_size; }
};

// What decides how often a source is asked, and what its silence means.
struct SourceTraits {
  // Each call is a request, which costs time or money. A `version` must then change whenever a finished log does,
  // since nothing else looks at it again.
  bool is_remote = false;
  // A file appears only once it is closed, so there is nothing beyond its listed size.
  bool files_appear_whole = false;
  // What Spark flushes can be read at once, so a quiet log means a quiet job.
  bool shows_flushes = true;
  // An open file keeps the time at which it was made, and a listing does not show it grow.
  bool open_files_lag = false;
};

// Requests made of a remote store.
struct RequestCounts {
  int64_t lists = 0;
  int64_t statuses = 0;
  int64_t reads = 0;
};

// Somewhere that logs are kept. Every call may throw SourceError, may hang, and may come from any thread.
class Source : public Catalog {
 public:
  virtual std::unique_ptr<File> open(const std::string& path) = 0;
  // Everything at and under `root`, where one listing of it all costs less than one of each folder. Otherwise null.
  virtual std::unique_ptr<Catalog> survey(const std::string& /*root*/) { return nullptr; }

  // These three neither throw nor wait.
  [[nodiscard]] virtual SourceTraits traits() const { return {}; }
  [[nodiscard]] virtual RequestCounts requests() const { return {}; }
  // Makes calls that are waiting for a server, and all later ones, fail at once.
  virtual void interrupt() {}
};

std::shared_ptr<Source> local_source();
// Takes over the descriptor. `path` is for messages. Any number of threads may read at once.
std::unique_ptr<File> local_file(int descriptor, std::string path);

inline std::string join_path(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + '/' + name;
}

}  // namespace sparkwatch
