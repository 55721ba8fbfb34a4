#include <unzip.h>

#include <algorithm>
#include <climits>
#include <map>

#include "watcher/source.hpp"

namespace sparkwatch {
namespace {

class Archive {
 public:
  explicit Archive(std::string zip_path) : path_(std::move(zip_path)), handle_(unzOpen64(path_.c_str())) {
    if (handle_) return;
    local_source()->open(path_);  // which names the cause, if it is not the content
    fail("its directory is missing, as when a download is cut short");
  }

  [[nodiscard]] unzFile get() const { return handle_.get(); }

  int check(int result) const {
    if (result == UNZ_CRCERROR) fail("an entry does not match its checksum");
    if (result < 0) fail("it is damaged, or packed in another way than deflate");
    return result;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw SourceError(path_, "not a whole, readable zip file: " + reason);
  }

 private:
  struct Close {
    void operator()(unzFile handle) const { unzClose(handle); }
  };

  std::string path_;
  std::unique_ptr<void, Close> handle_;
};

struct ZipEntry {
  FileStatus status;
  unz64_file_pos place{};
};

// An entry can only be inflated forwards, so reading backwards starts it again.
class ZipFile : public File {
 public:
  ZipFile(std::string zip_path, const ZipEntry& entry) : archive_(std::move(zip_path)), entry_(entry) { rewind(); }

  size_t read(int64_t offset, std::span<char> into) override {
    if (offset < position_) rewind();
    while (position_ < offset) {
      if (read_on(into.first(std::min(into.size(), static_cast<size_t>(offset - position_)))) == 0) return 0;
    }
    return read_on(into);
  }

 private:
  void rewind() {
    position_ = 0;
    archive_.check(unzGoToFilePos64(archive_.get(), &entry_.place));
    archive_.check(unzOpenCurrentFile(archive_.get()));
  }

  size_t read_on(std::span<char> into) {
    if (position_ == entry_.status.size || into.empty()) return 0;
    const auto wanted = static_cast<unsigned>(std::min<size_t>(into.size(), INT_MAX));
    const int count = archive_.check(unzReadCurrentFile(archive_.get(), into.data(), wanted));
    if (count == 0) archive_.fail("an entry is shorter than it is listed");
    position_ += count;
    if (position_ == entry_.status.size) archive_.check(unzCloseCurrentFile(archive_.get()));
    return static_cast<size_t>(count);
  }

  Archive archive_;
  ZipEntry entry_;
  int64_t position_ = 0;
};

class ZipSource : public Source {
 public:
  explicit ZipSource(std::string zip_path) : zip_path_(std::move(zip_path)) {
    const FileStatus zip = local_source()->status(zip_path_).value_or(FileStatus{});
    const Archive archive(zip_path_);
    std::string name(UINT16_MAX + 1, '\0');
    for (int found = unzGoToFirstFile(archive.get()); found != UNZ_END_OF_LIST_OF_FILE;
         found = unzGoToNextFile(archive.get())) {
      archive.check(found);
      unz_file_info64 info{};
      archive.check(unzGetCurrentFileInfo64(archive.get(), &info, name.data(), name.size(), nullptr, 0, nullptr, 0));
      if ((info.flag & 1U) != 0) archive.fail("it is encrypted");
      const std::string path = join_path(zip_path_, name.substr(0, info.size_filename));
      if (path.ends_with('/')) continue;
      ZipEntry& entry = entries_[path];
      entry.status = {.size = static_cast<int64_t>(info.uncompressed_size), .modified_ns = zip.modified_ns};
      archive.check(unzGetFilePos64(archive.get(), &entry.place));
      // Not every zip has entries for its folders.
      for (size_t slash = zip_path_.size(); slash != std::string::npos; slash = path.find('/', slash + 1)) {
        entries_[path.substr(0, slash)].status = {.is_folder = true, .modified_ns = zip.modified_ns};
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
                        .is_folder = entry->second.status.is_folder,
                        .version = std::hash<std::string>()(entry->first) + entry->second.status.modified_ns});
    }
    return listed;
  }

  std::optional<FileStatus> status(const std::string& path) override {
    const auto entry = entries_.find(path);
    return entry == entries_.end() ? std::nullopt : std::optional(entry->second.status);
  }

  std::unique_ptr<File> open(const std::string& path) override {
    const auto entry = entries_.find(path);
    if (entry == entries_.end()) throw SourceError(path, "not in the zip file");
    return std::make_unique<ZipFile>(zip_path_, entry->second);
  }

 private:
  std::string zip_path_;
  std::map<std::string, ZipEntry> entries_;
};

}  // namespace

std::shared_ptr<Source> zip_source(const std::string& zip_path) { return std::make_shared<ZipSource>(zip_path); }

}  // namespace sparkwatch
