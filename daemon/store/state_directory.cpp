#include "store/state_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <system_error>

namespace sparkwatch {
namespace {

std::string xdg_state_directory() {
  if (const char* state = secure_getenv("XDG_STATE_HOME"); state != nullptr && *state == '/') {
    return fmt::format("{}/sparkwatch", state);
  }
  if (const char* home = secure_getenv("HOME"); home != nullptr && *home != '\0') {
    return fmt::format("{}/.local/state/sparkwatch", home);
  }
  throw std::runtime_error("neither XDG_STATE_HOME nor HOME is set: name a state directory with --state-dir");
}

}  // namespace

StateDirectory::StateDirectory(const std::string& path) : path_(path.empty() ? xdg_state_directory() : path) {
  std::error_code error;
  if (std::filesystem::create_directories(path_, error)) chmod(path_.c_str(), S_IRWXU);
  if (!error) {
    lock_ = open((path_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock_ >= 0 && flock(lock_, LOCK_EX | LOCK_NB) == 0) return;
    error.assign(errno, std::generic_category());
    if (lock_ >= 0) close(lock_);
  }
  const std::string cause =
      error == std::errc::operation_would_block ? "another sparkwatch is using it" : error.message();
  throw std::runtime_error(
      fmt::format("cannot keep state in {}: {}; name another directory with --state-dir", path_, cause));
}

StateDirectory::~StateDirectory() { close(lock_); }

}  // namespace sparkwatch
