#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace sparkwatch {

using Sink = std::function<void(std::string_view)>;

// Output that has to wait. Past a few hundred kilobytes it moves to an unnamed file under $TMPDIR, so a report's
// memory does not follow its length. Throws std::system_error if that file fails.
class Spool {
 public:
  struct Extent {
    size_t offset = 0;
    size_t length = 0;
  };

  Extent append(std::string_view text);
  [[nodiscard]] std::string read(Extent extent) const;
  // Hands over everything and starts afresh.
  void drain(const Sink& sink);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void move_to_file();

  std::unique_ptr<std::FILE, Close> file_;
  size_t file_bytes_ = 0;
  std::string tail_;
};

}  // namespace sparkwatch
