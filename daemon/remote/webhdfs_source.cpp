#include "remote/webhdfs_source.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>

#include "remote/webhdfs_client.hpp"

namespace sparkwatch {
namespace {

// The call's result, or nothing if there is no such file.
template <typename Call>
auto unless_missing(const std::string& location, Call call) -> std::optional<decltype(call(location))> {
  try {
    return call(split_url(location).path);
  } catch (const HdfsRefusal& refusal) {
    if (refusal.kind == HdfsRefusal::Kind::no_such_file) return std::nullopt;
    throw SourceError(location, refusal.what());
  }
}

template <typename Value>
Value must_exist(const std::string& location, std::optional<Value> value) {
  if (!value) throw SourceError(location, "No such file or directory");
  return std::move(*value);
}

// Empty if the file ends before `offset`. Spark renames a log a moment after its last write, and a request, unlike a
// descriptor, goes by the name.
std::optional<HttpReply> open_log(WebHdfsClient& client, const std::string& path, int64_t offset) {
  constexpr std::string_view kOpenSuffix = ".inprogress";
  try {
    return client.open(path, offset);
  } catch (const HdfsRefusal& refusal) {
    if (refusal.kind == HdfsRefusal::Kind::past_the_end) return std::nullopt;
    if (refusal.kind != HdfsRefusal::Kind::no_such_file || !path.ends_with(kOpenSuffix)) throw;
  }
  return open_log(client, path.substr(0, path.size() - kOpenSuffix.size()), offset);
}

// Reads in order share one reply, which ends where the file did when it was asked for.
class WebHdfsFile : public File {
 public:
  WebHdfsFile(std::shared_ptr<WebHdfsClient> client, std::string location)
      : client_(std::move(client)), location_(std::move(location)) {}

  size_t read(int64_t offset, std::span<char> into) override {
    constexpr int kMostTries = 3;
    for (int tries = 1;; ++tries) {
      if (offset != position_) {
        reply_ = must_exist(location_, unless_missing(location_, [&](const std::string& path) {
                              return open_log(*client_, path, offset);
                            }));
      }
      try {
        const size_t count = reply_ ? reply_->read(into) : 0;
        position_ = offset + static_cast<int64_t>(count);
        return count;
      } catch (const HttpError& error) {
        position_.reset();
        if (tries == kMostTries) throw SourceError(location_, std::string("the DataNode broke off: ") + error.what());
      }
    }
  }

 private:
  std::shared_ptr<WebHdfsClient> client_;
  std::string location_;
  std::optional<HttpReply> reply_;
  std::optional<int64_t> position_;  // of the reply's next byte
};

int64_t body_length(HttpReply& reply) {
  int64_t length = 0;
  if (const std::vector<std::string> given = reply.header("Content-Length"); !given.empty()) {
    std::from_chars(given[0].data(), given[0].data() + given[0].size(), length);
    return length;
  }
  std::string buffer(64 * kKiB, '\0');  // HttpFS does not say
  while (const size_t count = reply.read(buffer)) length += static_cast<int64_t>(count);
  return length;
}

class WebHdfsSource : public Source {
 public:
  explicit WebHdfsSource(std::shared_ptr<WebHdfsClient> client) : client_(std::move(client)) {}

  std::vector<FolderEntry> list(const std::string& folder) override {
    return must_exist(folder, list_if_there(folder));
  }

  std::optional<std::vector<FolderEntry>> list_if_there(const std::string& folder) override {
    return unless_missing(folder, [&](const std::string& path) { return client_->list(path); });
  }

  std::optional<FileStatus> status(const std::string& location) override {
    return unless_missing(location, [&](const std::string& path) { return client_->status(path); });
  }

  // Only a DataNode knows, and tells by the length of its reply to a read. That read starts from the last answer, or
  // it would be sent up to a block of old bytes each time.
  int64_t size_while_open(const std::string& location, int64_t listed_size) override {
    const auto size_from = [&](const std::string& path, int64_t offset) -> std::optional<int64_t> {
      std::optional<HttpReply> reply = open_log(*client_, path, offset);
      return reply ? std::optional(offset + body_length(*reply)) : std::nullopt;
    };
    try {
      const std::optional<int64_t> size = unless_missing(location, [&](const std::string& path) {
        const std::optional<int64_t> grown = size_from(path, std::max(last_size(location), listed_size));
        return grown ? *grown : size_from(path, listed_size).value_or(listed_size);
      });
      remember_size(location, size.value_or(0));
      return size.value_or(listed_size);
    } catch (const HttpError& error) {
      throw SourceError(location, error.what());
    }
  }

  std::unique_ptr<File> open(const std::string& location) override {
    return std::make_unique<WebHdfsFile>(client_, location);
  }

  [[nodiscard]] SourceTraits traits() const override { return {.is_remote = true, .open_files_lag = true}; }
  [[nodiscard]] RequestCounts requests() const override { return client_->requests(); }
  void interrupt() override { client_->interrupt(); }

 private:
  int64_t last_size(const std::string& location) {
    const std::scoped_lock lock(mutex_);
    return open_sizes_[location];
  }

  void remember_size(const std::string& location, int64_t size) {
    constexpr size_t kMostRemembered = 20'000;  // nothing says when a file is closed
    const std::scoped_lock lock(mutex_);
    if (open_sizes_.size() > kMostRemembered) open_sizes_.clear();
    open_sizes_[location] = size;
  }

  std::shared_ptr<WebHdfsClient> client_;
  std::mutex mutex_;
  std::map<std::string, int64_t> open_sizes_;
};

}  // namespace

std::shared_ptr<Source> webhdfs_source(const std::string& location, const StoreSettings& settings) {
  return std::make_shared<WebHdfsSource>(
      std::make_shared<WebHdfsClient>(split_url(location), HadoopConf::of_environment(settings), settings));
}

}  // namespace sparkwatch
