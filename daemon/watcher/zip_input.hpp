#pragma once

#include <unzip.h>

#include <exception>

#include "watcher/source.hpp"

namespace sparkwatch {

struct StoredZip {
  std::shared_ptr<Source> holder;
  std::string path;
  int64_t size = 0;
};

// A zip's bytes for minizip, which takes them a few at a time and steps back and forth.
class ZipInput {
 public:
  explicit ZipInput(const StoredZip& zip) : file_(zip.holder->open(zip.path)), size_(zip.size) {}
  ZipInput(const ZipInput&) = delete;
  ZipInput& operator=(const ZipInput&) = delete;
  ~ZipInput() = default;

  // Null if it is no zip. The handle must be closed before this goes.
  unzFile open();
  // Throws what the source threw, if anything, since that could not pass through minizip.
  void rethrow() const;

 private:
  size_t read(std::span<char> into) noexcept;

  std::unique_ptr<File> file_;
  int64_t size_;
  int64_t offset_ = 0;
  std::string block_;
  int64_t block_start_ = -1;
  std::exception_ptr failure_;
};

}  // namespace sparkwatch
