// The least that any reader of a log must do, as a limit to hold sparkwatch against. Each mode but `pack` prints how
// many bytes of text it went through.
#include <fcntl.h>
#include <simdjson.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <iostream>
#include <system_error>
#include <thread>
#include <vector>

#include "bare_codecs.hpp"

namespace {

struct File {
  explicit File(const std::string& path)
      : size(std::filesystem::file_size(path)), descriptor(open(path.c_str(), O_RDONLY)) {}

  [[nodiscard]] std::string_view mapped() const {
    void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) throw std::system_error(errno, std::generic_category());
    return {static_cast<const char*>(bytes), size};
  }

  size_t size;
  int descriptor;
};

// simdjson's first stage over whole lines, in chunks that stay in the cache.
size_t index_lines(const File& file, size_t from, size_t to) {
  simdjson::ondemand::parser parser;
  size_t chunk = 256 << 10;
  std::string buffer;
  size_t indexed = 0;
  while (from < to) {
    buffer.resize(chunk + simdjson::SIMDJSON_PADDING);
    const ssize_t size = pread(file.descriptor, buffer.data(), std::min(chunk, to - from), static_cast<off_t>(from));
    if (size <= 0) break;
    const size_t end = std::string_view(buffer.data(), size).rfind('\n') + 1;
    if (end == 0 && from + size == to) break;
    if (end == 0) chunk *= 2;
    if (end > 0 && parser.iterate(buffer.data(), end, buffer.size()).error() == simdjson::SUCCESS) indexed += end;
    from += end;
  }
  return indexed;
}

size_t index_on_all_cores(const File& file) {
  const std::string_view text = file.mapped();
  const size_t cores = std::thread::hardware_concurrency();
  const auto boundary = [&](size_t part) { return text.substr(0, file.size * part / cores).rfind('\n') + 1; };
  std::atomic<size_t> indexed = 0;
  {
    std::vector<std::jthread> threads;
    for (size_t part = 0; part < cores; ++part) {
      threads.emplace_back([&, part] { indexed += index_lines(file, boundary(part), boundary(part + 1)); });
    }
  }
  return indexed;
}

// Spark ends a block or a frame after every event but these.
bool is_flushed(std::string_view line) {
  constexpr auto kUnflushed =
      std::to_array<std::string_view>({"TaskStart", "TaskEnd", "StageSubmitted", "EnvironmentUpdate"});
  const std::string_view head = line.substr(0, line.find(','));
  return std::ranges::none_of(kUnflushed,
                              [&](std::string_view name) { return head.find(name) != std::string_view::npos; });
}

void pack(const bare::Codec& codec, std::string_view text) {
  std::string stored(codec.magic);
  for (size_t start = 0, line = 0; line < text.size();) {
    const size_t end = std::min(text.find('\n', line), text.size() - 1) + 1;
    const bool flush = is_flushed(text.substr(line, end - line)) || end == text.size();
    for (line = end; flush && start < end; start += std::min(codec.block_size, end - start)) {
      codec.pack(text.substr(start, std::min(codec.block_size, end - start)), stored);
    }
  }
  std::cout << stored;
}

}  // namespace

int main(int count, char** given) {
  const std::vector<std::string> arguments(given + 1, given + count);
  if (count == 3 && arguments[0] == "index") {
    std::cout << index_on_all_cores(File(arguments[1])) << '\n';
  } else if (count == 4 && arguments[0] == "pack") {
    pack(bare::codec_named(arguments[1]), File(arguments[2]).mapped());
  } else if (count == 4 && arguments[0] == "unpack") {
    const bare::Codec& codec = bare::codec_named(arguments[1]);
    std::cout << codec.unpack(File(arguments[2]).mapped().substr(codec.magic.size())) << '\n';
  } else {
    std::cerr << "usage: bare index LOG | bare pack CODEC LOG | bare unpack CODEC FILE\n";
    return 2;
  }
}
