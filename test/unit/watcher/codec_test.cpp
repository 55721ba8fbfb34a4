#include <doctest/doctest.h>

#include <vector>

#include "support/files.hpp"
#include "watcher/part_stream.hpp"

namespace sparkwatch::test {
namespace {

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2))
    bytes.push_back(static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16)));
  return bytes;
}

struct Decoded {
  std::string text;
  std::string damage;
  bool abrupt = false;
};

// Through an output of three bytes, which no block fits.
Decoded decode(const std::string& bytes) {
  const Scratch scratch;
  write(scratch / "part", bytes);
  PartStream stream(local_source(), {.path = scratch / "part"});
  std::string text;
  std::string piece(3, '\0');
  while (const size_t count = stream.read(piece)) text.append(piece, 0, count);
  return {text, stream.damage(), stream.ends_abruptly()};
}

// What Spark's codec classes write for these lines.
const std::string kShort = "abc\n";
const std::string kLong = kShort + std::string(63, 'a') + "\n";
const std::string kLz4 = from_hex(
    "4c5a34426c6f636b250f00000044000000b4ef74075f6162630a6101002750616161610a4c5a34426c6f636b1500000000000000000000000"
    "0");
const std::string kSnappy = from_hex("82534e4150505900000000010000000100000006040c6162630a");
const std::string kLzf = from_hex("5a560000046162630a5a5601000800400061e0340001610a");
const std::string kZstd = from_hex("28b52ffd00482100006162630a");

}  // namespace

TEST_CASE("each framing is decoded, also where streams are joined") {
  for (const auto& [bytes, text] :
       {std::pair(kLz4, kLong), {kSnappy, kShort}, {kLzf, kLong}, {kZstd, kShort}, {gzipped(kLong), kLong}}) {
    const Decoded decoded = decode(bytes + bytes);
    CHECK(decoded.text == text + text);
    CHECK(!decoded.abrupt);
  }
}

TEST_CASE("a stream cut at any byte gives a prefix of its text and is not called damaged") {
  for (const std::string& bytes : {kLz4, kSnappy, kLzf, kZstd, gzipped(kLong)}) {
    for (size_t size = 0; size < bytes.size(); ++size) {
      const Decoded decoded = decode(bytes.substr(0, size));
      CHECK(kLong.starts_with(decoded.text));
      CHECK(decoded.damage.empty());
    }
    CHECK(decode(bytes.substr(0, bytes.size() - 1)).abrupt);
  }
}

TEST_CASE("zstd streams that rest within a frame go on rightly, also when there are too many to keep their windows") {
  const Scratch scratch;
  const std::string stored = stored_bytes(recorded("samples/spilling-sort.zstd"));
  std::vector<std::pair<PartStream, std::string>> readers;
  readers.reserve(60);
  while (readers.size() < 60) readers.emplace_back(PartStream(local_source(), {.path = scratch / "part"}), "");
  std::string piece(size_t{1} << 16, '\0');
  for (size_t start = 0; start < stored.size(); start += 1000) {
    append(scratch / "part", stored.substr(start, 1000));
    for (auto& [stream, text] : readers) {
      while (const size_t count = stream.read(piece)) text.append(piece, 0, count);
      stream.rest();
    }
  }
  const std::string whole = decompressed(scratch / "part");
  REQUIRE(whole.size() > 2 * piece.size());
  for (const auto& [stream, text] : readers) CHECK((text == whole));
}

TEST_CASE("damage is named, and what came before it is kept") {
  std::string flipped = kLz4;
  flipped[23] ^= 1;
  CHECK(!decode(flipped).damage.empty());
  for (const std::string& bytes : {kLz4, kSnappy, kLzf, kZstd, gzipped(kLong)}) {
    const Decoded decoded = decode(bytes + std::string(32, '\x7f'));
    CHECK(decoded.text.starts_with(kShort));
    CHECK(!decoded.damage.empty());
  }
}

}  // namespace sparkwatch::test
