#include <unzip.h>

#include <algorithm>
#include <climits>
#include <map>

#include "watcher/file_tree.hpp"
#include "watcher/zip_input.hpp"

namespace sparkwatch {
namespace {

class Archive {
 public:
  explicit Archive(const StoredZip& zip) : path_(zip.path), input_(zip), handle_(input_.open()) {
    if (!handle_) fail("its directory is missing, as when a download is cut short");
  }

  [[nodiscard]] unzFile get() const { return handle_.get(); }

  int check(int result) const {
    input_.rethrow();
    if (result == UNZ_CRCERROR) fail("an entry does not match its checksum");
    if (result < 0) fail("it is damaged, or packed in another way than deflate");
    return result;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    input_.rethrow();
    throw SourceError(path_, "not a whole, readable zip file: " + reason);
  }

 private:
  struct Close {
    void operator()(unzFile handle) const { unzClose(handle); }
  };

  std::string path_;
  ZipInput input_;
  std::unique_ptr<void, Close> handle_;
};

struct ZipEntry {
  int64_t size = 0;
  unz64_file_pos place{};
};

// An entry can only be inflated forwards, so reading backwards starts it again.
class ZipFile : public File {
 public:
  ZipFile(const StoredZip& zip, const ZipEntry& entry) : archive_(zip), entry_(entry) { rewind(); }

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
    if (position_ == entry_.size || into.empty()) return 0;
    const auto wanted = static_cast<unsigned>(std::min<size_t>(into.size(), INT_MAX));
    const int count = archive_.check(unzReadCurrentFile(archive_.get(), into.data(), wanted));
    if (count == 0) archive_.fail("an entry is shorter than it is listed");
    position_ += count;
    if (position_ == entry_.size) archive_.check(unzCloseCurrentFile(archive_.get()));
    return static_cast<size_t>(count);
  }

  Archive archive_;
  ZipEntry entry_;
  int64_t position_ = 0;
};

class ZipSource : public Source {
 public:
  ZipSource(StoredZip zip, int64_t modified_ns)
      : zip_(std::move(zip)), tree_(zip_.path, {.is_folder = true, .modified_ns = modified_ns}) {
    const Archive archive(zip_);
    std::string name(UINT16_MAX + 1, '\0');
    for (int found = unzGoToFirstFile(archive.get()); found != UNZ_END_OF_LIST_OF_FILE;
         found = unzGoToNextFile(archive.get())) {
      archive.check(found);
      unz_file_info64 info{};
      archive.check(unzGetCurrentFileInfo64(archive.get(), &info, name.data(), name.size(), nullptr, 0, nullptr, 0));
      if ((info.flag & 1U) != 0) archive.fail("it is encrypted");
      const std::string inner = name.substr(0, info.size_filename);
      if (inner.empty() || inner.ends_with('/')) continue;
      ZipEntry& entry = entries_[join_path(zip_.path, inner)];
      entry.size = static_cast<int64_t>(info.uncompressed_size);
      archive.check(unzGetFilePos64(archive.get(), &entry.place));
      tree_.add(inner, {.size = entry.size, .modified_ns = modified_ns});
    }
  }

  std::vector<FolderEntry> list(const std::string& folder) override { return tree_.list(folder); }
  std::optional<FileStatus> status(const std::string& path) override { return tree_.status(path); }
  [[nodiscard]] SourceTraits traits() const override { return {.shows_flushes = false}; }

  std::unique_ptr<File> open(const std::string& path) override {
    const auto entry = entries_.find(path);
    if (entry == entries_.end()) throw SourceError(path, "not in the zip file");
    return std::make_unique<ZipFile>(zip_, entry->second);
  }

 private:
  StoredZip zip_;
  FileTree tree_;
  std::map<std::string, ZipEntry> entries_;
};

}  // namespace

std::shared_ptr<Source> zip_source(std::shared_ptr<Source> holder, const std::string& zip_path, FileStatus zip) {
  return std::make_shared<ZipSource>(StoredZip{std::move(holder), zip_path, zip.size}, zip.modified_ns);
}

}  // namespace sparkwatch
