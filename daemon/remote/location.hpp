#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "remote/store_settings.hpp"
#include "watcher/source.hpp"

// A location is a local path, a URL, or an rclone remote's `NAME:PATH`. A remote source's paths are locations too.
namespace sparkwatch {

// What the user typed, in the one form that the rest takes. A relative path starts from `base`. The result holds no
// secret, and nor does the std::invalid_argument that this throws.
std::string normal_location(const std::string& typed, const std::filesystem::path& base = {});

// For a location in normal form.
bool is_remote(const std::string& location);

struct StoreUrl {
  std::string scheme;
  std::string authority;  // may be empty, as in hdfs:///logs
  std::string path;       // empty, or begins with a slash; taken literally, as Hadoop does
};

// For a URL in normal form, or a path under one.
StoreUrl split_url(const std::string& location);

// The source that has `location`, in normal form, as its root. It makes no request yet, and throws
// std::invalid_argument if the settings cannot work.
std::shared_ptr<Source> source_for(const std::string& location, const StoreSettings& settings);

}  // namespace sparkwatch
