#pragma once

#include <memory>
#include <string_view>

#include "watcher/codec.hpp"

// Spark writes lz4, lzf and snappy in the block framings of their Java libraries, which no C library reads.
namespace sparkwatch {

constexpr std::string_view kLz4Magic = "LZ4Block";
constexpr std::string_view kLzfMagic = "ZV";
constexpr std::string_view kSnappyMagic{"\x82SNAPPY\0", 8};

std::unique_ptr<Decompressor> make_java_block_decompressor(Codec codec);

}  // namespace sparkwatch
