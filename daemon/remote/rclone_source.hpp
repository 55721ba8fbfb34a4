#pragma once

#include <memory>

#include "remote/rclone_remote.hpp"
#include "watcher/source.hpp"

namespace sparkwatch {

// It knows only files: a folder is there while it has some, and has no status.
std::shared_ptr<Source> rclone_source(RcloneRemote remote);

}  // namespace sparkwatch
