#pragma once

#include <string>

namespace sparkwatch {

// Creates the directory if need be and keeps other daemons out of it. Throws if it cannot do either.
class StateDirectory {
 public:
  // An empty path means the user's XDG state directory.
  explicit StateDirectory(const std::string& path);
  StateDirectory(const StateDirectory&) = delete;
  StateDirectory& operator=(const StateDirectory&) = delete;
  ~StateDirectory();

  [[nodiscard]] std::string database_path() const { return path_ + "/state.db"; }

 private:
  std::string path_;
  int lock_ = -1;
};

}  // namespace sparkwatch
