#include "bare_codecs.hpp"

#include <lz4.h>
#include <lzf.h>
#include <snappy.h>
#include <xxhash.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>

namespace bare {
namespace {

enum class Order : uint8_t { little, big };

std::array<char, 256 << 10> buffer;

void append_number(std::string& stored, size_t number, size_t bytes, Order order) {
  for (size_t at = 0; at < bytes; ++at)
    stored += static_cast<char>(number >> 8 * (order == Order::big ? bytes - 1 - at : at));
}

size_t number_in(std::string_view bytes, Order order) {
  size_t number = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    number = number << 8U | static_cast<unsigned char>(bytes[order == Order::big ? at : bytes.size() - 1 - at]);
  }
  return number;
}

std::string_view take(std::string_view& stored, size_t size) {
  const std::string_view front = stored.substr(0, size);
  stored.remove_prefix(front.size());
  return front;
}

// As a stream of unknown length at level 1, so that the frame's window is the one that Spark's have.
void pack_zstd(std::string_view text, std::string& stored) {
  static ZSTD_CCtx* const context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
  ZSTD_inBuffer input{text.data(), text.size(), 0};
  for (size_t pending = 1; pending > 0;) {
    const bool is_all_in = input.pos == input.size;
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    const size_t left = ZSTD_compressStream2(context, &output, &input, is_all_in ? ZSTD_e_end : ZSTD_e_continue);
    if (is_all_in) pending = left;
    stored.append(buffer.data(), output.pos);
  }
}

size_t unpack_zstd(std::string_view stored) {
  static ZSTD_DCtx* const context = ZSTD_createDCtx();
  size_t size = 0;
  ZSTD_inBuffer input{stored.data(), stored.size(), 0};
  for (size_t hint = 1; hint > 0 || input.pos < input.size;) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    hint = ZSTD_decompressStream(context, &output, &input);
    size += output.pos;
  }
  return size;
}

void pack_lz4(std::string_view text, std::string& stored) {
  const int size = LZ4_compress_default(text.data(), buffer.data(), static_cast<int>(text.size()), buffer.size());
  stored += "LZ4Block\x25";
  append_number(stored, size, 4, Order::little);
  append_number(stored, text.size(), 4, Order::little);
  append_number(stored, XXH32(text.data(), text.size(), 0x9747b28c) & 0x0FFFFFFFU, 4, Order::little);
  stored.append(buffer.data(), size);
}

// Without the checksum.
size_t unpack_lz4(std::string_view stored) {
  size_t size = 0;
  while (!stored.empty()) {
    const std::string_view block = take(stored, number_in(take(stored, 21).substr(9, 4), Order::little));
    size += LZ4_decompress_safe(block.data(), buffer.data(), static_cast<int>(block.size()), buffer.size());
  }
  return size;
}

void pack_snappy(std::string_view text, std::string& stored) {
  size_t size = 0;
  snappy::RawCompress(text.data(), text.size(), buffer.data(), &size);
  append_number(stored, size, 4, Order::big);
  stored.append(buffer.data(), size);
}

size_t unpack_snappy(std::string_view stored) {
  size_t size = 0;
  while (!stored.empty()) {
    const std::string_view block = take(stored, number_in(take(stored, 4), Order::big));
    size_t length = 0;
    snappy::GetUncompressedLength(block.data(), block.size(), &length);
    size += snappy::RawUncompress(block.data(), block.size(), buffer.data()) ? length : 0;
  }
  return size;
}

void pack_lzf(std::string_view text, std::string& stored) {
  const size_t size = lzf_compress(text.data(), static_cast<unsigned>(text.size()), buffer.data(), buffer.size());
  stored += "ZV\x01";
  append_number(stored, size, 2, Order::big);
  append_number(stored, text.size(), 2, Order::big);
  stored.append(buffer.data(), size);
}

size_t unpack_lzf(std::string_view stored) {
  size_t size = 0;
  while (!stored.empty()) {
    const std::string_view block = take(stored, number_in(take(stored, 7).substr(3, 2), Order::big));
    size += lzf_decompress(block.data(), static_cast<unsigned>(block.size()), buffer.data(), buffer.size());
  }
  return size;
}

constexpr auto kCodecs = std::to_array<Codec>({
    {"zstd", SIZE_MAX, "", pack_zstd, unpack_zstd},
    {"lz4", 32 << 10, "", pack_lz4, unpack_lz4},
    {"snappy", 32 << 10, {"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16}, pack_snappy, unpack_snappy},
    {"lzf", 0xFFFF, "", pack_lzf, unpack_lzf},
});

}  // namespace

const Codec& codec_named(std::string_view name) {
  const auto found = std::ranges::find(kCodecs, name, &Codec::name);
  if (found == kCodecs.end()) throw std::invalid_argument("unknown codec");
  return *found;
}

}  // namespace bare
