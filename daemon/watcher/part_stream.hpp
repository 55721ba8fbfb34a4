#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "watcher/codec.hpp"
#include "watcher/layout.hpp"

namespace sparkwatch {

// The decompressed bytes of one file, which may still be growing.
class PartStream {
 public:
  PartStream(std::shared_ptr<Source> source, Part part);
  PartStream(PartStream&& other) noexcept;
  ~PartStream();

  // Fills `into` as far as the file goes for now. After damage there is nothing more.
  size_t read(std::span<char> into);

  // Takes the file as it is now listed, perhaps under another name. False if it no longer holds what was read.
  // Judged by content, since an inode can be reused and an uploader replaces the file with a longer copy.
  bool carry_on_with(const Part& part);

  // Closes the file and gives back the buffers.
  void rest();

  [[nodiscard]] const Part& part() const { return part_; }
  [[nodiscard]] std::optional<Codec> codec() const { return codec_; }
  [[nodiscard]] int64_t stored_offset() const { return stored_offset_; }
  [[nodiscard]] const std::string& damage() const { return damage_; }
  // Inside a header, a block or a frame.
  [[nodiscard]] bool ends_abruptly() const;

 private:
  File& file();
  size_t read_stored(std::span<char> into);
  bool read_more_input();
  size_t decompress(std::span<char> into);

  std::shared_ptr<Source> source_;
  Part part_;
  std::unique_ptr<File> file_;
  int64_t stored_offset_ = 0;

  std::optional<Codec> codec_;
  std::unique_ptr<Decompressor> decompressor_;
  std::string input_;  // read from the file; the part from `input_start_` on is not yet decoded
  size_t input_start_ = 0;
  std::string damage_;

  // Logs of one Spark version begin alike, so the sample of the start reaches past the environment.
  static constexpr int64_t kHeadSize = int64_t{256} << 10;
  static constexpr size_t kTailSize = 1024;
  struct HeadHash;
  std::unique_ptr<HeadHash> head_hash_;
  std::string tail_;
};

}  // namespace sparkwatch
