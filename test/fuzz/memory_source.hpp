#pragma once

#include <algorithm>
#include <string_view>

#include "watcher/source.hpp"

namespace sparkwatch::fuzz {

// One file under any name. It grows when `bytes` does.
struct MemorySource : Source {
  struct OpenFile : File {
    explicit OpenFile(const MemorySource& owner) : source(owner) {}

    size_t read(int64_t offset, std::span<char> into) override {
      return source.bytes.copy(into.data(), into.size(), std::min<size_t>(offset, source.bytes.size()));
    }

    const MemorySource& source;
  };

  std::vector<FolderEntry> list(const std::string& /*folder*/) override { return {}; }
  std::optional<FileStatus> status(const std::string& /*path*/) override {
    return FileStatus{.size = std::ssize(bytes)};
  }
  std::unique_ptr<File> open(const std::string& /*path*/) override { return std::make_unique<OpenFile>(*this); }

  std::string_view bytes;
};

}  // namespace sparkwatch::fuzz
