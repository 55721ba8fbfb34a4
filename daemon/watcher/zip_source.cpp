#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <map>

#include "watcher/source.hpp"

namespace sparkwatch {
namespace {

// One pass over a zip's entries. The History Server streams its zips, so only the central directory has their sizes.
class ZipCursor {
 public:
  explicit ZipCursor(std::string zip_path) : zip_path_(std::move(zip_path)) {
    archive_read_support_format_zip_seekable(archive_.get());
    if (archive_read_open_filename(archive_.get(), zip_path_.c_str(), 1 << 16) != ARCHIVE_OK) fail();
  }

  bool next() {
    const int result = archive_read_next_header(archive_.get(), &entry_);
    if (result < ARCHIVE_WARN) fail();
    return result != ARCHIVE_EOF;
  }

  [[nodiscard]] std::string path() const {
    const char* name = archive_entry_pathname(entry_);
    if (name == nullptr) throw SourceError(zip_path_, "an entry's name cannot be decoded");
    return join_path(zip_path_, name);
  }
  [[nodiscard]] bool is_file() const { return archive_entry_filetype(entry_) == AE_IFREG; }
  [[nodiscard]] int64_t size() const { return archive_entry_size(entry_); }

  size_t read(std::span<char> into) {
    const la_ssize_t count = archive_read_data(archive_.get(), into.data(), into.size());
    if (count < 0) fail();
    return static_cast<size_t>(count);
  }

 private:
  [[noreturn]] void fail() const {
    const char* reason = archive_error_string(archive_.get());
    throw SourceError(zip_path_, std::string("not a whole, readable zip file: ") + (reason != nullptr ? reason : ""));
  }

  std::string zip_path_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
};

// An entry can only be inflated forwards, so reading backwards starts it again.
class ZipFile : public File {
 public:
  ZipFile(std::string zip_path, std::string path) : zip_path_(std::move(zip_path)), path_(std::move(path)) {}

  size_t read(int64_t offset, std::span<char> into) override {
    if (!cursor_ || offset < position_) rewind();
    while (position_ < offset) {
      if (read_on(into.first(std::min(into.size(), static_cast<size_t>(offset - position_)))) == 0) return 0;
    }
    return read_on(into);
  }

 private:
  void rewind() {
    position_ = 0;
    cursor_.emplace(zip_path_);
    while (cursor_->next()) {
      if (cursor_->path() == path_) return;
    }
    throw SourceError(path_, "no longer in the zip file");
  }

  size_t read_on(std::span<char> into) {
    const size_t count = cursor_->read(into);
    position_ += static_cast<int64_t>(count);
    return count;
  }

  std::string zip_path_;
  std::string path_;
  std::optional<ZipCursor> cursor_;
  int64_t position_ = 0;
};

class ZipSource : public Source {
 public:
  explicit ZipSource(std::string zip_path) : zip_path_(std::move(zip_path)) {
    const FileStatus zip = local_source()->status(zip_path_).value_or(FileStatus{});
    for (ZipCursor cursor(zip_path_); cursor.next();) {
      if (!cursor.is_file()) continue;
      const std::string path = cursor.path();
      entries_[path] = {.size = cursor.size(), .modified_ns = zip.modified_ns};
      // Not every zip has entries for its folders.
      for (size_t slash = zip_path_.size(); slash != std::string::npos; slash = path.find('/', slash + 1)) {
        entries_[path.substr(0, slash)] = {.is_folder = true, .modified_ns = zip.modified_ns};
      }
    }
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    const std::string prefix = folder + '/';
    std::vector<FolderEntry> listed;
    for (auto entry = entries_.lower_bound(prefix); entry != entries_.end() && entry->first.starts_with(prefix);
         ++entry) {
      if (entry->first.find('/', prefix.size()) != std::string::npos) continue;
      listed.push_back({.name = entry->first.substr(prefix.size()),
                        .is_folder = entry->second.is_folder,
                        .version = std::hash<std::string>()(entry->first) + entry->second.modified_ns});
    }
    return listed;
  }

  std::optional<FileStatus> status(const std::string& path) override {
    const auto entry = entries_.find(path);
    return entry == entries_.end() ? std::nullopt : std::optional(entry->second);
  }

  std::unique_ptr<File> open(const std::string& path) override { return std::make_unique<ZipFile>(zip_path_, path); }

 private:
  std::string zip_path_;
  std::map<std::string, FileStatus> entries_;
};

}  // namespace

std::shared_ptr<Source> zip_source(const std::string& zip_path) { return std::make_shared<ZipSource>(zip_path); }

}  // namespace sparkwatch
