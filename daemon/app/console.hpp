#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "text/terminal.hpp"

namespace sparkwatch {

// Throws std::system_error if standard output is full or closed.
void write_output(std::string_view text);

// Standard output and standard error for a command that reads logs. It keeps a progress bar, drawn only on a
// terminal and only once the wait is noticeable, out of the way of both. Any thread may call it.
class Console {
 public:
  Console();
  ~Console();

  void write(std::string_view text);
  void warn(std::string_view message);
  void error(std::string_view message);
  void progress(int64_t done_bytes, int64_t total_bytes);

 private:
  void erase_bar();

  std::mutex mutex_;
  Terminal errors_;
  bool output_is_terminal_;
  std::chrono::steady_clock::time_point next_drawing_;
  bool bar_drawn_ = false;
  bool inside_line_ = false;
};

}  // namespace sparkwatch
