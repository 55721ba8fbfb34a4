#pragma once

#include <mutex>
#include <stdexcept>
#include <string>

#include "remote/store_settings.hpp"

namespace sparkwatch {

class KerberosError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A login from a keytab, which the library repeats before each ticket expires, or else the user's ticket cache, which
// is read again each time. Any thread may use it.
class KerberosLogin {
 public:
  explicit KerberosLogin(const StoreSettings& settings);

  // The header for one request to the service HTTP/host. Throws KerberosError. libcurl could make it too, but takes no
  // keytab, and does not say why a login failed.
  std::string authorization(const std::string& host);

 private:
  std::string keytab_;
  std::string principal_;  // empty for the keytab's first
  std::string unreadable_keytab_;
  std::mutex mutex_;
};

}  // namespace sparkwatch
