#include "watcher/zip_input.hpp"

namespace sparkwatch {

unzFile ZipInput::open() {
  const auto succeed = [](voidpf /*input*/, voidpf /*stream*/) { return 0; };
  zlib_filefunc64_def functions{
      .zopen64_file = [](voidpf input, const void* /*name*/, int /*mode*/) { return input; },
      .zread_file = [](voidpf input, voidpf /*stream*/, void* bytes, uLong count) -> uLong {
        return static_cast<ZipInput*>(input)->read({static_cast<char*>(bytes), count});
      },
      .ztell64_file = [](voidpf input, voidpf /*stream*/) -> ZPOS64_T {
        return static_cast<ZipInput*>(input)->offset_;
      },
      .zseek64_file = [](voidpf input, voidpf /*stream*/, ZPOS64_T offset, int from) -> long {
        auto& self = *static_cast<ZipInput*>(input);
        offset += from == ZLIB_FILEFUNC_SEEK_END ? self.size_ : from == ZLIB_FILEFUNC_SEEK_CUR ? self.offset_ : 0;
        if (offset > static_cast<ZPOS64_T>(self.size_)) return -1;
        self.offset_ = static_cast<int64_t>(offset);
        return 0;
      },
      .zclose_file = succeed,
      .zerror_file = succeed,
      .opaque = this};
  return unzOpen2_64("", &functions);
}

size_t ZipInput::read(std::span<char> into) noexcept {
  constexpr int64_t kBlockSize = int64_t{64} << 10;
  size_t filled = 0;
  try {
    while (filled < into.size() && offset_ < size_ && !failure_) {
      const int64_t within = offset_ % kBlockSize;
      if (block_start_ != offset_ - within) {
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
