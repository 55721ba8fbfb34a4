#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "watcher/source.hpp"

namespace sparkwatch {
namespace {

[[noreturn]] void fail(const std::string& path) { throw SourceError(path, std::generic_category().message(errno)); }

class LocalFile : public File {
 public:
  LocalFile(int descriptor, std::string path) : path_(std::move(path)), descriptor_(descriptor) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { ::close(descriptor_); }

  size_t read(int64_t offset, std::span<char> into) override {
    size_t filled = 0;
    while (filled < into.size()) {
      const ssize_t count =
          ::pread(descriptor_, into.data() + filled, into.size() - filled, offset + static_cast<int64_t>(filled));
      if (count == 0) break;
      if (count > 0) {
        filled += static_cast<size_t>(count);
      } else if (errno != EINTR) {
        fail(path_);
      }
    }
    return filled;
  }

 private:
  std::string path_;
  int descriptor_;
};

class LocalSource : public Source {
 public:
  std::vector<FolderEntry> list(const std::string& folder) override {
    const auto close = [](DIR* opened) { ::closedir(opened); };
    const std::unique_ptr<DIR, decltype(close)> stream(::opendir(folder.c_str()));
    if (!stream) fail(folder);
    std::vector<FolderEntry> entries;
    for (;;) {
      errno = 0;
      const dirent* entry = ::readdir(stream.get());
      if (entry == nullptr && errno != 0) fail(folder);
      if (entry == nullptr) return entries;
      int type = entry->d_type;
      uint64_t inode = entry->d_ino;
      struct stat target {};
      if ((type == DT_LNK || type == DT_UNKNOWN) && ::fstatat(::dirfd(stream.get()), entry->d_name, &target, 0) == 0) {
        type = IFTODT(target.st_mode);
        inode = target.st_ino;
      }
      // A link that leads nowhere is listed, so that reading it says why.
      if (type == DT_DIR || type == DT_REG || type == DT_LNK || type == DT_UNKNOWN) {
        entries.push_back(
            {.name = entry->d_name, .is_folder = type == DT_DIR, .is_link = entry->d_type == DT_LNK, .version = inode});
      }
    }
  }

  std::optional<FileStatus> status(const std::string& path) override {
    struct stat found {};
    if (::stat(path.c_str(), &found) != 0) {
      if (errno == ENOENT) return std::nullopt;
      fail(path);
    }
    if (!S_ISDIR(found.st_mode) && !S_ISREG(found.st_mode)) {
      throw SourceError(path, "a pipe or a device; save the log to a file first");
    }
    return FileStatus{.is_folder = S_ISDIR(found.st_mode),
                      .size = found.st_size,
                      .modified_ns = found.st_mtim.tv_sec * 1'000'000'000 + found.st_mtim.tv_nsec};
  }

  std::unique_ptr<File> open(const std::string& path) override {
    // O_NONBLOCK, so that a named pipe left among the logs cannot hang the open.
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) fail(path);
    return local_file(descriptor, path);
  }
};

}  // namespace

std::unique_ptr<File> local_file(int descriptor, std::string path) {
  return std::make_unique<LocalFile>(descriptor, std::move(path));
}

std::shared_ptr<Source> local_source() {
  static const auto source = std::make_shared<LocalSource>();
  return source;
}

}  // namespace sparkwatch
