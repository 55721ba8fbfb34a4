#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace sparkwatch {

// Bytes that are read into place, without being cleared first, and have readable padding after them for the parser.
class LineBuffer {
 public:
  static constexpr size_t kPadding = 64;

  [[nodiscard]] std::string_view text() const { return {bytes_.get(), size_}; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }

  // The next `count` bytes after the text, to be filled and then added to it by `resize`.
  std::span<char> room(size_t count) {
    if (size_ + count > capacity_) reallocate(std::max(size_ + count + count / 4, 2 * size_));
    return {bytes_.get() + size_, count};
  }
  void resize(size_t size) { size_ = size; }
  void shrink_to_fit() { reallocate(size_); }

 private:
  void reallocate(size_t capacity) {
    auto bytes = std::make_unique_for_overwrite<char[]>(capacity + kPadding);  // NOLINT(modernize-avoid-c-arrays)
    text().copy(bytes.get(), size_);
    bytes_ = std::move(bytes);
    capacity_ = capacity;
  }

  std::unique_ptr<char[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace sparkwatch
