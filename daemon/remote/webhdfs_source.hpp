#pragma once

#include <memory>
#include <string>

#include "remote/store_settings.hpp"
#include "watcher/source.hpp"

namespace sparkwatch {

// For hdfs://, webhdfs:// and swebhdfs://.
std::shared_ptr<Source> webhdfs_source(const std::string& location, const StoreSettings& settings);

}  // namespace sparkwatch
