#include "watcher/bundle.hpp"

#include <archive_entry.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <exception>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

#include "watcher/archive_reader.hpp"
#include "watcher/file_tree.hpp"
#include "watcher/log_name.hpp"

namespace sparkwatch {
namespace {

using Mode = ArchiveReader::Mode;

struct BundleEntry {
  int64_t header_offset = 0;
  int64_t size = 0;
};

// An entry can only be read forwards, so reading backwards starts it again.
class EntryFile : public File {
 public:
  EntryFile(std::shared_ptr<File> bundle, std::string bundle_path, BundleEntry entry)
      : bundle_(std::move(bundle)), bundle_path_(std::move(bundle_path)), entry_(entry) {}

  size_t read(int64_t offset, std::span<char> into) override {
    if (offset >= entry_.size) return 0;
    if (!reader_ || offset < position_) {
      reader_.emplace(bundle_, bundle_path_, Mode::stream, entry_.header_offset, INT64_MAX).next_entry();
      position_ = 0;
    }
    while (position_ < offset) {
      if (read_on(into.first(std::min(into.size(), static_cast<size_t>(offset - position_)))) == 0) return 0;
    }
    return read_on(into);
  }

 private:
  size_t read_on(std::span<char> into) {
    const size_t count = reader_->read(into);
    position_ += static_cast<int64_t>(count);
    // A zip's checksum is compared by the read that finds the end.
    if (std::array<char, 1> beyond{}; position_ == entry_.size) reader_->read(beyond);
    return count;
  }

  std::shared_ptr<File> bundle_;
  std::string bundle_path_;
  BundleEntry entry_;
  std::optional<ArchiveReader> reader_;
  int64_t position_ = 0;
};

// A temporary file without a name, so that it goes however the process ends.
std::shared_ptr<File> decompressed_copy(Source& holder, const std::string& path) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  const auto failure = [&] {
    const std::string cause = std::generic_category().message(errno);
    return SourceError(path, "cannot unpack it in " + folder + ": " + cause + "; name another folder in TMPDIR");
  };
  std::string name = folder + "/sparkwatch-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) throw failure();
  ::unlink(name.c_str());
  std::shared_ptr<File> copy = local_file(descriptor, path);
  ArchiveReader reader(holder.open(path), path, Mode::decompress, 0, INT64_MAX);
  reader.next_entry();
  std::string block(size_t{256} << 10, '\0');
  while (const size_t count = reader.read(block)) {
    for (size_t done = 0; done < count;) {
      const ssize_t written = ::write(descriptor, block.data() + done, count - done);
      if (written < 0) throw failure();
      done += static_cast<size_t>(written);
    }
  }
  return copy;
}

// The copies that were used last outlive their readers, or each log in a bundle would unpack it again.
class RecentCopies {
 public:
  void keep(const std::shared_ptr<File>& copy) {
    constexpr size_t kMostKept = 4;
    const std::scoped_lock lock(mutex_);
    std::erase_if(kept_, [&](const Use& use) { return use.copy == copy; });
    kept_.push_back({copy, std::chrono::steady_clock::now()});
    if (kept_.size() > kMostKept) kept_.pop_front();
  }

  void drop_idle() {
    const auto cutoff = std::chrono::steady_clock::now() - std::chrono::minutes(1);
    const std::scoped_lock lock(mutex_);
    std::erase_if(kept_, [&](const Use& use) { return use.at < cutoff; });
  }

 private:
  struct Use {
    std::shared_ptr<File> copy;
    std::chrono::steady_clock::time_point at;
  };
  std::mutex mutex_;
  std::deque<Use> kept_;
};

RecentCopies& recent_copies() {
  static RecentCopies copies;
  return copies;
}

// Some programs separate folders with a backslash, or start with "/" or "./".
std::string plain_name(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return std::filesystem::path("/" + name).lexically_normal().relative_path();
}

class BundleSource : public Source {
 public:
  BundleSource(std::shared_ptr<Source> holder, const std::string& path, FileStatus bundle)
      : holder_(std::move(holder)), path_(path), tree_(path, {.is_folder = true, .modified_ns = bundle.modified_ns}) {
    try {
      index(bundle);
    } catch (const DamagedArchive&) {
      damage_ = std::current_exception();  // kept, so that each scan does not read the file again
    }
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    recent_copies().drop_idle();  // every scan comes by here
    if (damage_) std::rethrow_exception(damage_);
    return tree_.list(folder);
  }
  std::optional<FileStatus> status(const std::string& path) override { return tree_.status(path); }
  [[nodiscard]] SourceTraits traits() const override { return {.shows_flushes = false}; }

  std::unique_ptr<File> open(const std::string& path) override {
    const auto entry = entries_.find(path);
    if (entry == entries_.end()) throw SourceError(path, "No such file or directory");
    return std::make_unique<EntryFile>(is_compressed_ ? copy() : holder_->open(path_), path_, entry->second);
  }

 private:
  void index(FileStatus bundle) {
    ArchiveReader reader(holder_->open(path_), path_, Mode::list, 0, bundle.size);
    is_compressed_ = !reader.compression().empty();
    while (archive_entry* listed = reader.next_entry()) {
      if (archive_entry_filetype(listed) != AE_IFREG || archive_entry_hardlink(listed) != nullptr) continue;
      const char* given = archive_entry_pathname(listed);
      const std::string name = given != nullptr ? plain_name(given) : "entry-" + std::to_string(entries_.size());
      if (name.empty() || name.ends_with('/')) continue;
      // Of two with one name, the later is an update.
      entries_[join_path(path_, name)] = {reader.header_offset(), archive_entry_size(listed)};
    }
    for (const auto& [path, entry] : entries_) {
      tree_.add(relative_path(path_, path), {.size = entry.size, .modified_ns = bundle.modified_ns});
    }
  }

  // A compressed tar file can be read only from its start, and its logs are wanted in any order.
  std::shared_ptr<File> copy() {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<File> file = copy_.lock();
    if (!file) copy_ = file = decompressed_copy(*holder_, path_);
    recent_copies().keep(file);
    return file;
  }

  std::shared_ptr<Source> holder_;
  std::string path_;
  FileTree tree_;
  std::map<std::string, BundleEntry> entries_;
  bool is_compressed_ = false;
  std::exception_ptr damage_;
  std::mutex mutex_;
  std::weak_ptr<File> copy_;
};

}  // namespace

bool has_bundle_name(std::string_view name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return false;
  const auto is_one_of = [](std::string_view suffix, std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(choices, [&](std::string_view choice) {
      return suffix.size() == choice.size() && ::strncasecmp(suffix.data(), choice.data(), choice.size()) == 0;
    });
  };
  if (is_one_of(name.substr(dot), {".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"})) return true;
  return is_one_of(name.substr(dot), {".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4"}) && dot >= 4 &&
         is_one_of(name.substr(dot - 4, 4), {".tar"});
}

bool is_bundle(Source& holder, const std::string& path) {
  try {
    return ArchiveReader(holder.open(path), path, Mode::stream, 0, INT64_MAX).next_entry() != nullptr;
  } catch (const DamagedArchive&) {
    return false;
  }
}

std::string compression_of(Source& holder, const std::string& path) {
  try {
    return ArchiveReader(holder.open(path), path, Mode::decompress, 0, INT64_MAX).compression();
  } catch (const DamagedArchive&) {
    return "";
  }
}

std::shared_ptr<Source> bundle_source(std::shared_ptr<Source> holder, const std::string& path, FileStatus status) {
  return std::make_shared<BundleSource>(std::move(holder), path, status);
}

}  // namespace sparkwatch
