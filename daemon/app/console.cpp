#include "app/console.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>
#include <utility>

#include "model/statistics.hpp"
#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr std::chrono::milliseconds kFirstDrawing{300};
constexpr std::chrono::milliseconds kRedrawing{100};
constexpr size_t kBarWidth = 24;

}  // namespace

void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

Console::Console()
    : errors_(Terminal::of(STDERR_FILENO)),
      output_is_terminal_(isatty(STDOUT_FILENO) != 0),
      next_drawing_(std::chrono::steady_clock::now() + kFirstDrawing) {}

Console::~Console() { erase_bar(); }

void Console::write(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (output_is_terminal_ && !text.empty()) {
    erase_bar();
    inside_line_ = !text.ends_with('\n');
  }
  write_output(text);
}

void Console::warn(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  spdlog::warn(message);
}

void Console::error(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  spdlog::error(message);
}

void Console::progress(int64_t done_bytes, int64_t total_bytes) {
  if (errors_.width == 0) return;
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_drawing_ || inside_line_) return;
  next_drawing_ = now + kRedrawing;
  const double share = std::clamp(ratio(done_bytes, total_bytes), 0.0, 1.0);
  const std::string bar =
      fmt::format("Reading [{:<{}}] {:3.0f}% of {}", std::string(static_cast<size_t>(share * kBarWidth), '='),
                  kBarWidth, share * 100, format_bytes(total_bytes));
  std::fputs(("\r" + shortened(bar, errors_.width - 1) + "\x1b[K").c_str(), stderr);
  bar_drawn_ = true;
}

void Console::erase_bar() {
  if (std::exchange(bar_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace sparkwatch
