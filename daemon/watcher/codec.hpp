#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

namespace sparkwatch {

enum class Codec : uint8_t { plain, zstd, lz4, lzf, snappy, gzip };

// By magic bytes, since a compacted part can carry the wrong suffix. Empty until there are enough bytes to tell.
std::optional<Codec> codec_of(std::string_view first_bytes);
constexpr size_t kLongestMagic = 8;

class DamagedStream : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Decompresses a stream that arrives in pieces cut at any byte.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  // Takes bytes off the front of `input` and returns how many it wrote to `output`. If it does neither, it needs more
  // input after what is left. Throws DamagedStream.
  virtual size_t decode(std::string_view& input, std::span<char> output) = 0;

  // Between frames or blocks, with nothing left to write.
  [[nodiscard]] virtual bool at_boundary() const = 0;

  // Gives back the memory that it can, since the log may now be idle for long.
  virtual void rest() {}
};

// Null for plain text.
std::unique_ptr<Decompressor> make_decompressor(Codec codec);

}  // namespace sparkwatch
