#pragma once

#include <archive.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>

#include "watcher/source.hpp"

namespace sparkwatch {

// The file was read, and it is not a whole zip or tar file. Reading it again will not help.
class DamagedArchive : public SourceError {
  using SourceError::SourceError;
};

// One pass of libarchive over a file. Its calls throw DamagedArchive, or whatever the file throws.
class ArchiveReader {
 public:
  enum class Mode : uint8_t {
    list,        // a zip by its directory, or a tar file, which may be compressed
    stream,      // the same from a header on, with no look at a zip's directory
    decompress,  // any file, as one entry
  };

  // Reads from `start` to `end`. `path` is for messages.
  ArchiveReader(std::shared_ptr<File> file, std::string path, Mode mode, int64_t start, int64_t end);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() = default;

  // Null after the last.
  archive_entry* next_entry();
  // Fills `into` as far as the current entry goes.
  size_t read(std::span<char> into);

  // Where a stream must start to read the current entry, in the decompressed file.
  int64_t header_offset();
  // "gzip", or "gzip and xz" if it is compressed twice. Empty if it is not compressed.
  [[nodiscard]] std::string compression() const;

 private:
  static la_ssize_t on_read(archive* handle, void* context, const void** bytes);
  static la_int64_t on_seek(archive* handle, void* context, la_int64_t offset, int whence);
  [[noreturn]] void fail() const;

  std::shared_ptr<File> file_;
  std::string path_;
  int64_t offset_;
  int64_t end_;
  std::string block_;
  int64_t block_start_ = 0;
  std::exception_ptr failure_;  // which cannot pass through libarchive
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace sparkwatch
