#include "watcher/zip_input.hpp"

namespace sparkwatch {

zip_t* ZipInput::open() {
  const auto callback = [](void* input, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    return static_cast<ZipInput*>(input)->serve(command, data, size);
  };
  zip_source_t* source = zip_source_function_create(callback, this, nullptr);
  zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) zip_source_free(source);
  return archive;
}

void ZipInput::rest() {
  file_.reset();
  std::string().swap(block_);
  block_start_ = -1;
}

zip_int64_t ZipInput::serve(zip_source_cmd_t command, void* data, zip_uint64_t size) noexcept {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
      static_cast<zip_stat_t*>(data)->size = zip_.size;
      static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
      return 0;
    case ZIP_SOURCE_READ:
      return static_cast<zip_int64_t>(read({static_cast<char*>(data), size}));
    case ZIP_SOURCE_SEEK: {
      const zip_int64_t offset = zip_source_seek_compute_offset(offset_, zip_.size, data, size, &error_);
      if (offset < 0) return -1;
      offset_ = offset;
      return 0;
    }
    case ZIP_SOURCE_TELL:
      return offset_;
    case ZIP_SOURCE_ERROR:
      return zip_error_to_data(&error_, data, size);
    default:
      return 0;
  }
}

size_t ZipInput::read(std::span<char> into) noexcept {
  constexpr int64_t kBlockSize = int64_t{64} << 10;
  size_t filled = 0;
  try {
    while (filled < into.size() && offset_ < zip_.size && !failure_) {
      const int64_t within = offset_ % kBlockSize;
      if (block_start_ != offset_ - within) {
        if (!file_) file_ = zip_.holder->open(zip_.path);
        block_start_ = offset_ - within;
        block_.resize(kBlockSize);
        block_.resize(file_->read(block_start_, block_));
      }
      if (within >= std::ssize(block_)) break;
      const size_t count = block_.copy(into.data() + filled, into.size() - filled, within);
      filled += count;
      offset_ += static_cast<int64_t>(count);
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  return filled;
}

void ZipInput::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace sparkwatch
