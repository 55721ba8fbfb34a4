#include "watcher/java_blocks.hpp"

#include <lz4.h>
#include <lzf.h>
#include <snappy.h>
#include <xxhash.h>

#include <boost/endian/conversion.hpp>
#include <string>
#include <utility>

namespace sparkwatch {
namespace {

// The most that lz4-java can write; Spark's default is 32 KiB.
constexpr size_t kLargestBlock = size_t{32} << 20;

struct Block {
  size_t header_size = 0;
  size_t stored_size = 0;
  size_t original_size = 0;
  bool compressed = false;
  uint32_t checksum = 0;
};

struct Framing {
  // Empty until the header has arrived.
  std::optional<Block> (*read_header)(std::string_view input);
  bool (*unpack)(const Block& block, std::string_view stored, char* output);
};

const unsigned char* at(std::string_view bytes, size_t offset) {
  return reinterpret_cast<const unsigned char*>(bytes.data()) + offset;
}

void require(bool condition, const char* fault) {
  if (!condition) throw DamagedStream(fault);
}

// "LZ4Block", a token, then stored length, original length and checksum, little-endian.
constexpr Framing kLz4{
    .read_header = [](std::string_view input) -> std::optional<Block> {
      constexpr size_t kHeaderSize = 21;
      if (input.size() < kHeaderSize) return std::nullopt;
      const unsigned method = *at(input, 8) >> 4U;
      require(input.starts_with(kLz4Magic) && (method == 1 || method == 2), "lz4: bad block header");
      return Block{.header_size = kHeaderSize,
                   .stored_size = boost::endian::load_little_u32(at(input, 9)),
                   .original_size = boost::endian::load_little_u32(at(input, 13)),
                   .compressed = method == 2,
                   .checksum = boost::endian::load_little_u32(at(input, 17))};
    },
    .unpack =
        [](const Block& block, std::string_view stored, char* output) {
          constexpr uint32_t kSeed = 0x9747b28c;
          constexpr uint32_t kChecksumMask = 0x0FFFFFFF;
          const int size = static_cast<int>(block.original_size);
          return (!block.compressed ||
                  LZ4_decompress_safe(stored.data(), output, static_cast<int>(stored.size()), size) == size) &&
                 (XXH32(output, block.original_size, kSeed) & kChecksumMask) == block.checksum;
        }};

// "ZV", a type, the stored length and, if compressed, the original length, big-endian.
constexpr Framing kLzf{
    .read_header = [](std::string_view input) -> std::optional<Block> {
      if (input.size() < 5) return std::nullopt;
      require(input.starts_with(kLzfMagic) && *at(input, 2) <= 1, "lzf: bad chunk header");
      const size_t stored_size = boost::endian::load_big_u16(at(input, 3));
      if (*at(input, 2) == 0) return Block{.header_size = 5, .stored_size = stored_size, .original_size = stored_size};
      if (input.size() < 7) return std::nullopt;
      return Block{.header_size = 7,
                   .stored_size = stored_size,
                   .original_size = boost::endian::load_big_u16(at(input, 5)),
                   .compressed = true};
    },
    .unpack =
        [](const Block& block, std::string_view stored, char* output) {
          const auto size = static_cast<unsigned>(block.original_size);
          return !block.compressed ||
                 (!stored.empty() &&
                  lzf_decompress(stored.data(), static_cast<unsigned>(stored.size()), output, size) == size);
        }};

// A 16-byte stream header, which recurs where streams were joined; then big-endian lengths and raw blocks.
constexpr Framing kSnappy{
    .read_header = [](std::string_view input) -> std::optional<Block> {
      if (input.size() < 4) return std::nullopt;
      if (input.starts_with(kSnappyMagic.substr(0, 4))) return Block{.header_size = 16};
      Block block{.header_size = 4, .stored_size = boost::endian::load_big_u32(at(input, 0)), .compressed = true};
      const bool whole = input.size() >= block.header_size + block.stored_size;
      require(!whole || snappy::GetUncompressedLength(input.data() + 4, block.stored_size, &block.original_size),
              "snappy: bad block header");
      return block;
    },
    .unpack = [](const Block&, std::string_view stored,
                 char* output) { return snappy::RawUncompress(stored.data(), stored.size(), output); }};

class BlockDecompressor : public Decompressor {
 public:
  explicit BlockDecompressor(const Framing& framing) : framing_(framing) {}

  size_t decode(std::string_view& input, std::span<char> output) override {
    if (at_boundary()) {
      const std::optional<Block> block = framing_.read_header(input);
      if (!block) return 0;
      require(block->stored_size <= 2 * kLargestBlock && block->original_size <= kLargestBlock,
              "a block is larger than 32 MiB");
      if (input.size() < block->header_size + block->stored_size) return 0;
      const std::string_view stored = input.substr(block->header_size, block->stored_size);
      input.remove_prefix(block->header_size + block->stored_size);
      if (block->original_size <= output.size()) return unpack(*block, stored, output.data());
      overflow_.resize(block->original_size);
      overflow_start_ = 0;
      unpack(*block, stored, overflow_.data());
    }
    const size_t count = overflow_.copy(output.data(), output.size(), overflow_start_);
    overflow_start_ += count;
    return count;
  }

  [[nodiscard]] bool at_boundary() const override { return overflow_start_ == overflow_.size(); }

  void rest() override {
    overflow_.erase(0, std::exchange(overflow_start_, 0));
    overflow_.shrink_to_fit();
  }

 private:
  size_t unpack(const Block& block, std::string_view stored, char* output) const {
    if (block.original_size == 0) return 0;
    if (!block.compressed) {
      require(block.stored_size == block.original_size, "a stored block has two lengths");
      stored.copy(output, stored.size());
    }
    require(framing_.unpack(block, stored, output), "a block does not decompress to what its header says");
    return block.original_size;
  }

  const Framing& framing_;
  std::string overflow_;  // a block that did not fit the output
  size_t overflow_start_ = 0;
};

}  // namespace

std::unique_ptr<Decompressor> make_java_block_decompressor(Codec codec) {
  if (codec == Codec::lz4) return std::make_unique<BlockDecompressor>(kLz4);
  return std::make_unique<BlockDecompressor>(codec == Codec::lzf ? kLzf : kSnappy);
}

}  // namespace sparkwatch
