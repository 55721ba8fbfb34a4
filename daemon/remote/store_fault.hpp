#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "remote/rclone_remote.hpp"

namespace sparkwatch {

// Why a request through rclone failed. The text holds no secret, and is the same each time that the cause is.
class StoreFault : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    lasting,
    passing,      // worth trying again in a moment
    credentials,  // which may have been renewed meanwhile
    no_folder,
  };

  StoreFault(Kind fault_kind, const std::string& cause) : std::runtime_error(cause), kind(fault_kind) {}

  Kind kind;
};

// From rclone's own account of it.
StoreFault fault_from(const std::string& error, const RcloneRemote& remote);

}  // namespace sparkwatch
