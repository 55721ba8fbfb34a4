#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <utility>

#include "watcher/file_tree.hpp"
#include "watcher/zip_input.hpp"

namespace sparkwatch {
namespace {

// A zip with its directory read, for one thread at a time.
class Archive {
 public:
  explicit Archive(const StoredZip& zip) : path_(zip.path), input_(zip), handle_(input_.open(), zip_discard) {
    if (!handle_) fail("its directory is missing, as when a download is cut short");
  }

  [[nodiscard]] zip_t* get() const { return handle_.get(); }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  void rest() { input_.rest(); }

  [[noreturn]] void fail(const zip_error_t* error) {
    const int code = zip_error_code_zip(error);
    fail(code == ZIP_ER_CRC           ? "an entry does not match its checksum"
         : code == ZIP_ER_COMPNOTSUPP ? "it is packed in another way than deflate"
         : code == ZIP_ER_NOPASSWD    ? "it is encrypted"
                                      : "it is damaged");
  }

  [[noreturn]] void fail(const char* reason) {
    has_failed_ = true;
    input_.rethrow();
    throw SourceError(path_, std::string("not a whole, readable zip file: ") + reason);
  }

 private:
  std::string path_;
  ZipInput input_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> handle_;
  bool has_failed_ = false;
};

// Reading the directory again for each entry would take time by the square of their number.
class Archives {
 public:
  explicit Archives(StoredZip zip) : zip_(std::move(zip)) {}

  std::unique_ptr<Archive> take() {
    if (const std::scoped_lock lock(mutex_); !spare_.empty()) {
      std::unique_ptr<Archive> archive = std::move(spare_.back());
      spare_.pop_back();
      return archive;
    }
    return std::make_unique<Archive>(zip_);
  }

  void give_back(std::unique_ptr<Archive> archive) {
    if (archive->has_failed()) return;
    archive->rest();
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(archive));
  }

 private:
  StoredZip zip_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Archive>> spare_;
};

struct ZipEntry {
  zip_uint64_t index = 0;
  int64_t size = 0;
};

// An entry can only be inflated forwards, so reading backwards starts it again.
class ZipFile : public File {
 public:
  ZipFile(std::shared_ptr<Archives> archives, const ZipEntry& entry)
      : archives_(std::move(archives)), archive_(archives_->take()), entry_(entry) {
    rewind();
  }
  ZipFile(const ZipFile&) = delete;
  ZipFile& operator=(const ZipFile&) = delete;
  ~ZipFile() override {
    stream_.reset();
    archives_->give_back(std::move(archive_));
  }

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
    stream_.reset(zip_fopen_index(archive_->get(), entry_.index, 0));
    if (!stream_) archive_->fail(zip_get_error(archive_->get()));
  }

  size_t read_on(std::span<char> into) {
    const auto wanted = std::min(into.size(), static_cast<size_t>(entry_.size - position_));
    if (wanted == 0) return 0;
    const zip_int64_t count = zip_fread(stream_.get(), into.data(), wanted);
    if (std::cmp_not_equal(count, wanted)) archive_->fail(zip_file_get_error(stream_.get()));
    position_ += count;
    // The checksum is compared by the read that finds the end.
    if (char beyond = 0; position_ == entry_.size && zip_fread(stream_.get(), &beyond, 1) != 0) {
      archive_->fail(zip_file_get_error(stream_.get()));
    }
    return wanted;
  }

  std::shared_ptr<Archives> archives_;
  std::unique_ptr<Archive> archive_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream_{nullptr, zip_fclose};
  ZipEntry entry_;
  int64_t position_ = 0;
};

// Some programs separate folders with a backslash, or start with "/" or "./".
std::string plain_name(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return std::filesystem::path("/" + name).lexically_normal().relative_path();
}

class ZipSource : public Source {
 public:
  ZipSource(const StoredZip& zip, int64_t modified_ns)
      : archives_(std::make_shared<Archives>(zip)), tree_(zip.path, {.is_folder = true, .modified_ns = modified_ns}) {
    std::unique_ptr<Archive> archive = archives_->take();
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive->get(), 0); ++index) {
      zip_stat_t listed{};
      if (zip_stat_index(archive->get(), index, 0, &listed) != 0) archive->fail(zip_get_error(archive->get()));
      const std::string name = plain_name(listed.name);
      if (name.empty() || name.ends_with('/')) continue;
      const ZipEntry entry{listed.index, static_cast<int64_t>(std::min<zip_uint64_t>(listed.size, INT64_MAX))};
      entries_.emplace(join_path(zip.path, name), entry);
      tree_.add(name, {.size = entry.size, .modified_ns = modified_ns});
    }
    archives_->give_back(std::move(archive));
  }

  std::vector<FolderEntry> list(const std::string& folder) override { return tree_.list(folder); }
  std::optional<FileStatus> status(const std::string& path) override { return tree_.status(path); }
  [[nodiscard]] SourceTraits traits() const override { return {.shows_flushes = false}; }

  std::unique_ptr<File> open(const std::string& path) override {
    const auto entry = entries_.find(path);
    if (entry == entries_.end()) throw SourceError(path, "not in the zip file");
    return std::make_unique<ZipFile>(archives_, entry->second);
  }

 private:
  std::shared_ptr<Archives> archives_;
  FileTree tree_;
  std::map<std::string, ZipEntry> entries_;
};

}  // namespace

std::shared_ptr<Source> zip_source(std::shared_ptr<Source> holder, const std::string& zip_path, FileStatus zip) {
  return std::make_shared<ZipSource>(StoredZip{std::move(holder), zip_path, zip.size}, zip.modified_ns);
}

}  // namespace sparkwatch
