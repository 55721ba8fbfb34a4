#include "support/files.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "watcher/part_stream.hpp"

namespace sparkwatch::test {
namespace {

void put(const std::filesystem::path& path, std::string_view bytes, std::ios::openmode mode) {
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path, mode | std::ios::binary) << bytes))
    throw std::runtime_error("cannot write " + path.native());
}

}  // namespace

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "sparkwatch-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() { std::filesystem::remove_all(path_); }

std::string recorded(const std::string& name) { return SPARKWATCH_TEST_LOGS "/" + name; }

std::string stored_bytes(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string decompressed(const std::string& path) {
  PartStream stream(local_source(), {.path = path});
  std::string text;
  std::string piece(size_t{1} << 16, '\0');
  while (const size_t count = stream.read(piece)) text.append(piece, 0, count);
  return text;
}

std::string gzipped(std::string_view text) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "text.gz").c_str(), "wb1");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
  return stored_bytes(scratch / "text.gz");
}

void write(const std::string& path, std::string_view bytes) { put(path, bytes, std::ios::trunc); }
void append(const std::string& path, std::string_view bytes) { put(path, bytes, std::ios::app); }

void backdate(const std::string& path, std::chrono::minutes age) {
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - age);
}

size_t end_of_line_with(std::string_view text, std::string_view marker, int count) {
  size_t end = 0;
  for (; count > 0; --count) {
    const size_t found = text.find(marker, end);
    if (found == std::string_view::npos) throw std::invalid_argument("too few lines with " + std::string(marker));
    end = text.find('\n', found) + 1;
  }
  return end;
}

}  // namespace sparkwatch::test
