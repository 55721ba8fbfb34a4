#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace sparkwatch {

// The users of an htpasswd file, and `sparkwatch` with the password in another file. Any thread may ask.
class Credentials {
 public:
  // One of the paths may be empty. Throws std::runtime_error, naming the file and line.
  Credentials(const std::string& users_path, const std::string& password_path);

  // Takes the value of an Authorization header. Slow by design, except for one that it has accepted before.
  bool accept(std::string_view authorization);

 private:
  void read_users(const std::string& path);
  void read_password(const std::string& path);

  std::map<std::string, std::string> hashes_;  // by user
  std::mutex mutex_;
  std::set<std::string> accepted_;  // digests, so that no password stays in memory
};

// Writes a random password to a file that only this user can read. Throws std::runtime_error.
void generate_password(const std::string& path);

}  // namespace sparkwatch
