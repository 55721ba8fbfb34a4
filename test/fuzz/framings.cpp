// A compressed file must read the same whether it is there whole or arrives in pieces.
#include <random>

#include "harness.hpp"
#include "memory_source.hpp"
#include "watcher/part_stream.hpp"

namespace sparkwatch::fuzz {
namespace {

constexpr size_t kMostOutput = size_t{1} << 20;

struct Reading {
  std::string text;
  std::string damage;
  bool ends_abruptly = false;
  std::optional<Codec> codec;

  bool operator==(const Reading&) const = default;
};

// `next_size` says how far the file grows at each step, and how much room each read is given.
template <typename NextSize>
Reading read(std::string_view file, NextSize next_size) {
  const auto source = std::make_shared<MemorySource>();
  PartStream stream(source, {});
  std::string text;
  while (source->bytes.size() < file.size() && text.size() < kMostOutput) {
    source->bytes = file.substr(0, source->bytes.size() + next_size());
    require(stream.carry_on_with({.size = std::ssize(source->bytes)}), "a file that grew is the same file");
    for (size_t count = 1; count > 0 && text.size() < kMostOutput;) {
      std::vector<char> room(next_size());  // of its exact size, so that ASan sees a write past it
      count = stream.read(room);
      text.append(room.data(), count);
    }
    stream.rest();
  }
  return {std::move(text), stream.damage(), stream.damage().empty() && stream.ends_abruptly(), stream.codec()};
}

void check(std::string_view file) {
  const Reading whole = read(file, [] { return size_t{64} << 10; });
  std::minstd_rand random(std::hash<std::string_view>()(file));
  const Reading pieces = read(file, [&] {
    const size_t most = size_t{1} << random() % 15;
    return 1 + random() % most;
  });
  // How much zstd and zlib give out before they notice damage depends on their buffers.
  const bool by_library = whole.codec == Codec::zstd || whole.codec == Codec::gzip;
  if (whole.text.size() >= kMostOutput || (by_library && !(whole.damage + pieces.damage).empty())) {
    require(whole.text.starts_with(pieces.text) || pieces.text.starts_with(whole.text), "both readings begin alike");
  } else {
    require(whole == pieces, "a file reads the same in pieces");
  }
}

}  // namespace
}  // namespace sparkwatch::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sparkwatch::fuzz::check(sparkwatch::fuzz::as_text(data, size));
  return 0;
}
