#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

namespace sparkwatch::test {

// An empty folder that goes when the test does.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] std::string path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A path under test/logs.
std::string recorded(const std::string& name);

std::string stored_bytes(const std::string& path);
std::string decompressed(const std::string& path);
std::string gzipped(std::string_view text);

void write(const std::string& path, std::string_view bytes);
void append(const std::string& path, std::string_view bytes);
void backdate(const std::string& path, std::chrono::minutes age);

// The offset just after the line that holds the `count`th `marker`.
size_t end_of_line_with(std::string_view text, std::string_view marker, int count = 1);

}  // namespace sparkwatch::test
