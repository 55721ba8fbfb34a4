#include "watcher/archive_reader.hpp"

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <utility>

namespace sparkwatch {

ArchiveReader::ArchiveReader(std::shared_ptr<File> file, std::string path, Mode mode, int64_t start, int64_t end)
    : file_(std::move(file)), path_(std::move(path)), offset_(start), end_(end) {
  archive* handle = handle_.get();
  // Not all of them, since for the rest libarchive runs other programs.
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_LZ4}) {
    archive_read_support_filter_by_code(handle, filter);
  }
  (mode == Mode::decompress ? archive_read_support_format_raw : archive_read_support_format_tar)(handle);
  if (mode == Mode::stream) archive_read_support_format_zip_streamable(handle);
  if (mode == Mode::list) {
    archive_read_support_format_zip_seekable(handle);
    archive_read_set_seek_callback(handle, on_seek);
  }
  archive_read_set_read_callback(handle, on_read);
  archive_read_set_callback_data(handle, this);
  if (archive_read_open1(handle) != ARCHIVE_OK) fail();
}

la_ssize_t ArchiveReader::on_read(archive* /*handle*/, void* context, const void** bytes) {
  constexpr int64_t kBlockSize = int64_t{64} << 10;
  auto& reader = *static_cast<ArchiveReader*>(context);
  std::string& block = reader.block_;
  if (reader.offset_ < reader.block_start_ || reader.offset_ >= reader.block_start_ + std::ssize(block)) {
    reader.block_start_ = reader.offset_;
    block.resize(std::clamp<int64_t>(reader.end_ - reader.offset_, 0, kBlockSize));
    try {
      block.resize(reader.file_->read(reader.offset_, block));
    } catch (...) {
      reader.failure_ = std::current_exception();
      block.clear();
      return ARCHIVE_FATAL;
    }
  }
  const std::string_view rest = std::string_view(block).substr(reader.offset_ - reader.block_start_);
  *bytes = rest.data();
  reader.offset_ += std::ssize(rest);
  return std::ssize(rest);
}

la_int64_t ArchiveReader::on_seek(archive* /*handle*/, void* context, la_int64_t offset, int whence) {
  auto& reader = *static_cast<ArchiveReader*>(context);
  const int64_t base = whence == SEEK_END ? reader.end_ : whence == SEEK_CUR ? reader.offset_ : 0;
  return reader.offset_ = base + std::clamp(offset, -base, reader.end_ - base);
}

archive_entry* ArchiveReader::next_entry() {
  // Names are converted to the thread's character set, and one that does not fit it is lost.
  static const auto kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto previous = uselocale(kUtf8);
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(handle_.get(), &entry);
  uselocale(previous);
  if (failure_ || result < ARCHIVE_WARN || result == ARCHIVE_RETRY) fail();
  return result == ARCHIVE_EOF ? nullptr : entry;
}

size_t ArchiveReader::read(std::span<char> into) {
  const la_ssize_t count = archive_read_data(handle_.get(), into.data(), into.size());
  if (failure_ || count < 0) fail();
  return static_cast<size_t>(count);
}

// In a zip, libarchive tells only where the header ends.
int64_t ArchiveReader::header_offset() {
  if ((archive_format(handle_.get()) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_ZIP) {
    return archive_read_header_position(handle_.get());
  }
  constexpr std::string_view kSignature = "PK\3\4";
  const int64_t end = archive_filter_bytes(handle_.get(), 0);
  if (end > block_start_ && end <= block_start_ + std::ssize(block_)) {
    const size_t found = std::string_view(block_).substr(0, end - block_start_).rfind(kSignature);
    if (found != std::string_view::npos) return block_start_ + static_cast<int64_t>(found);
  }
  constexpr int64_t kLongestHeader = int64_t{129} << 10;
  std::string header(std::min(end, kLongestHeader), '\0');
  file_->read(end - std::ssize(header), header);
  return end - static_cast<int64_t>(header.size() - header.rfind(kSignature));
}

std::string ArchiveReader::compression() const {
  std::string names;
  for (int index = 0; index + 1 < archive_filter_count(handle_.get()); ++index) {
    names.append(names.empty() ? "" : " and ").append(archive_filter_name(handle_.get(), index));
  }
  return names;
}

void ArchiveReader::fail() const {
  if (failure_) std::rethrow_exception(failure_);
  const char* reason = archive_error_string(handle_.get());
  throw DamagedArchive(path_, std::string("not a whole, readable tar or zip file, as when a download is cut short: ") +
                                  (reason != nullptr ? reason : "it ends early"));
}

}  // namespace sparkwatch
