#include "report/spool.hpp"

#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "model/units.hpp"

namespace sparkwatch {
namespace {

constexpr size_t kMemoryBytes = 256 * kKiB;

std::string temporary_directory() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

void require(bool succeeded) {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          "cannot keep part of the report in " + temporary_directory() + " (set TMPDIR to move it)");
}

}  // namespace

Spool::Extent Spool::append(std::string_view text) {
  if (tail_.size() >= kMemoryBytes) move_to_file();
  const Extent extent{.offset = file_bytes_ + tail_.size(), .length = text.size()};
  tail_ += text;
  return extent;
}

std::string Spool::read(Extent extent) const {
  if (extent.offset >= file_bytes_) return tail_.substr(extent.offset - file_bytes_, extent.length);
  std::string text(extent.length, '\0');
  require(pread(fileno(file_.get()), text.data(), text.size(), static_cast<off_t>(extent.offset)) == std::ssize(text));
  return text;
}

void Spool::drain(const Sink& sink) {
  for (size_t offset = 0; offset < file_bytes_; offset += kMemoryBytes) {
    sink(read({.offset = offset, .length = std::min(kMemoryBytes, file_bytes_ - offset)}));
  }
  if (!tail_.empty()) sink(tail_);
  *this = {};
}

void Spool::move_to_file() {
  if (!file_) {
    std::string path = temporary_directory() + "/sparkwatch-XXXXXX";
    const int descriptor = mkstemp(path.data());
    require(descriptor >= 0);
    unlink(path.c_str());
    file_.reset(fdopen(descriptor, "w+"));
    require(file_ != nullptr);
  }
  require(std::fwrite(tail_.data(), 1, tail_.size(), file_.get()) == tail_.size() && std::fflush(file_.get()) == 0);
  file_bytes_ += tail_.size();
  tail_.clear();
}

}  // namespace sparkwatch
