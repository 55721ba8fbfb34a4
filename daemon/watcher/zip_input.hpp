#pragma once

#include <zip.h>

#include <exception>

#include "watcher/source.hpp"

namespace sparkwatch {

struct StoredZip {
  std::shared_ptr<Source> holder;
  std::string path;
  int64_t size = 0;
};

// A zip's bytes for libzip, which takes them a few at a time and steps back and forth.
class ZipInput {
 public:
  explicit ZipInput(StoredZip zip) : zip_(std::move(zip)) {}
  ZipInput(const ZipInput&) = delete;
  ZipInput& operator=(const ZipInput&) = delete;
  ~ZipInput() = default;

  // Null if it is no zip. The handle must be discarded before this goes.
  zip_t* open();
  // Closes the file until it is next read.
  void rest();
  // Throws what the source threw, if anything, since that could not pass through libzip.
  void rethrow() const;

 private:
  zip_int64_t serve(zip_source_cmd_t command, void* data, zip_uint64_t size) noexcept;
  size_t read(std::span<char> into) noexcept;

  StoredZip zip_;
  std::unique_ptr<File> file_;
  int64_t offset_ = 0;
  std::string block_;
  int64_t block_start_ = -1;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

}  // namespace sparkwatch
