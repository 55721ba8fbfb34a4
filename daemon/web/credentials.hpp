#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace sparkwatch {

// The users of an htpasswd file. Any thread may ask.
class Credentials {
 public:
  // Throws std::runtime_error, naming the file and line.
  explicit Credentials(const std::string& path);

  // Takes the value of an Authorization header. Slow by design, except for one that it has accepted before.
  bool accept(std::string_view authorization);

 private:
  std::map<std::string, std::string> hashes_;  // by user
  std::mutex mutex_;
  std::set<std::string> accepted_;  // digests, so that no password stays in memory
};

}  // namespace sparkwatch
