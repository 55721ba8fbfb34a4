#include "watcher/part_stream.hpp"

// Inlined, its vector code is used; Debian's shared library is four times slower.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace sparkwatch {
namespace {

std::string read_range(File& file, int64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(file.read(offset, bytes));
  return bytes;
}

}  // namespace

struct PartStream::HeadHash : XXH3_state_t {
  HeadHash() : XXH3_state_t{} { XXH3_64bits_reset(this); }
};

PartStream::PartStream(std::shared_ptr<Source> source, Part part)
    : source_(std::move(source)), part_(std::move(part)), head_hash_(std::make_unique<HeadHash>()) {}

PartStream::PartStream(PartStream&& other) noexcept = default;
PartStream::~PartStream() = default;

size_t PartStream::read(std::span<char> into) {
  while (!codec_) {
    if (!read_more_input()) return 0;
    codec_ = codec_of(input_);
    if (codec_) decompressor_ = make_decompressor(*codec_);
  }
  if (decompressor_) return decompress(into);
  const size_t held = input_.copy(into.data(), into.size(), input_start_);
  input_start_ += held;
  return held + read_stored(into.subspan(held));
}

size_t PartStream::decompress(std::span<char> into) {
  size_t filled = 0;
  try {
    while (filled < into.size() && damage_.empty()) {
      std::string_view input = std::string_view(input_).substr(input_start_);
      const size_t offered = input.size();
      const size_t written = decompressor_->decode(input, into.subspan(filled));
      filled += written;
      input_start_ += offered - input.size();
      if (written == 0 && input.size() == offered && !read_more_input()) break;
    }
  } catch (const DamagedStream& fault) {
    damage_ = fault.what();
  }
  return filled;
}

bool PartStream::read_more_input() {
  constexpr size_t kInputStep = size_t{64} << 10;
  input_.erase(0, std::exchange(input_start_, 0));
  std::string more(codec_ ? kInputStep : kLongestMagic, '\0');
  const size_t count = read_stored(more);
  input_.append(more, 0, count);
  return count > 0;
}

size_t PartStream::read_stored(std::span<char> into) {
  if (into.empty() || (stored_offset_ >= part_.size && source_->traits().files_appear_whole)) return 0;
  const std::string_view bytes(into.data(), file().read(stored_offset_, into));
  if (stored_offset_ < kHeadSize) {
    XXH3_64bits_update(head_hash_.get(), bytes.data(), std::min<size_t>(bytes.size(), kHeadSize - stored_offset_));
  }
  tail_.append(bytes.substr(bytes.size() - std::min(bytes.size(), kTailSize)));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailSize));
  stored_offset_ += std::ssize(bytes);
  return bytes.size();
}

bool PartStream::carry_on_with(const Part& part) {
  if (part == part_) return true;
  file_ = source_->open(part.path);
  // The tail comes with the same request as what follows it, but the head would cost one more at every growth.
  if (!source_->traits().is_remote) {
    const std::string head = read_range(*file_, 0, std::min(stored_offset_, kHeadSize));
    if (XXH3_64bits(head.data(), head.size()) != XXH3_64bits_digest(head_hash_.get())) return false;
  }
  if (read_range(*file_, stored_offset_ - std::ssize(tail_), tail_.size()) != tail_) return false;
  part_ = part;
  return true;
}

void PartStream::rest() {
  file_.reset();
  input_.erase(0, std::exchange(input_start_, 0));
  input_.shrink_to_fit();
  if (decompressor_) decompressor_->rest();
}

bool PartStream::ends_abruptly() const {
  return input_start_ < input_.size() || (decompressor_ && !decompressor_->at_boundary());
}

File& PartStream::file() {
  if (!file_) file_ = source_->open(part_.path);
  return *file_;
}

}  // namespace sparkwatch
