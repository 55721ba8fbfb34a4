#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "watcher/source.hpp"

// A bundle is a zip or tar file with logs in it.
namespace sparkwatch {

bool has_bundle_name(std::string_view name);

// These two go by the file's first bytes.
bool is_bundle(Source& holder, const std::string& path);
// "xz", or "gzip and xz" if it is compressed twice. Empty if it is not compressed.
std::string compression_of(Source& holder, const std::string& path);

// The bundle in `holder` that has this status, as a folder at its own path. Listing a damaged one throws.
std::shared_ptr<Source> bundle_source(std::shared_ptr<Source> holder, const std::string& path, FileStatus status);

}  // namespace sparkwatch
