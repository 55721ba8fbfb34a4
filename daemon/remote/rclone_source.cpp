#include "remote/rclone_source.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <ctime>

#include "model/text.hpp"
#include "remote/rclone_client.hpp"
#include "watcher/file_tree.hpp"

namespace sparkwatch {
namespace {

// In whole seconds, since a store can give a listing's times more exactly than one file's.
FileStatus status_in(const boost::json::value& item) {
  std::tm time{};
  int64_t seconds = 0;
  if (const char* rest = ::strptime(item.at("ModTime").as_string().c_str(), "%Y-%m-%dT%H:%M:%S", &time)) {
    ::strptime(rest + std::string_view(rest).find_first_not_of(".0123456789"), "%z", &time);
    const int64_t zone = time.tm_gmtoff;
    constexpr int64_t kYear2200 = 7'258'118'400;
    seconds = std::clamp<int64_t>(::timegm(&time) - zone, 0, kYear2200);
  }
  return {.size = std::max<int64_t>(item.at("Size").as_int64(), 0), .modified_ns = seconds * 1'000'000'000};
}

class RcloneSource : public Source, public std::enable_shared_from_this<RcloneSource> {
 public:
  explicit RcloneSource(RcloneRemote remote) : client_(std::move(remote)) {}

  std::vector<FolderEntry> list(const std::string& folder) override { return files_under(folder, false).list(folder); }

  std::optional<std::vector<FolderEntry>> list_if_there(const std::string& folder) override {
    std::vector<FolderEntry> entries = list(folder);
    return entries.empty() ? std::nullopt : std::optional(std::move(entries));
  }

  std::optional<FileStatus> status(const std::string& path) override {
    if (in_remote(path).empty()) return std::nullopt;
    boost::json::value item;
    client_.persist(path, [&] {
      ++statuses_;
      item = client_.call("operations/stat", arguments_for(path, false))["item"];
    });
    return item.is_null() ? std::nullopt : std::optional(status_in(item));
  }

  std::unique_ptr<Catalog> survey(const std::string& root) override {
    std::exception_ptr failure;
    try {
      auto tree = std::make_unique<FileTree>(files_under(root, true));
      if (!tree->is_empty()) return tree;
    } catch (const SourceError&) {
      if (is_folder_) throw;
      failure = std::current_exception();
    }
    // One file cannot be listed, and reading it takes no right to list.
    try {
      if (const std::optional<FileStatus> file = status(root)) return std::make_unique<FileTree>(root, *file);
    } catch (const SourceError&) {
      if (!failure) throw;
    }
    if (failure) std::rethrow_exception(failure);
    return std::make_unique<FileTree>(root, FileStatus{.is_folder = true});
  }

  std::unique_ptr<File> open(const std::string& path) override {
    return std::make_unique<Download>(shared_from_this(), path);
  }

  [[nodiscard]] SourceTraits traits() const override {
    return {.is_remote = true, .files_appear_whole = client_.remote().files_appear_whole, .shows_flushes = false};
  }
  [[nodiscard]] RequestCounts requests() const override { return {lists_, statuses_, reads_}; }
  void interrupt() override { client_.interrupt(); }

 private:
  // One request serves for as long as the file is read in order. If it breaks, another takes over at the same byte.
  class Download : public File {
   public:
    Download(std::shared_ptr<RcloneSource> source, std::string path)
        : source_(std::move(source)), path_(std::move(path)) {}

    size_t read(int64_t offset, std::span<char> into) override {
      if (into.empty() || offset == end_) return 0;
      size_t count = 0;
      source_->client_.persist(path_, [&] {
        try {
          count = read_once(offset, into);
        } catch (const HttpError&) {
          reply_.reset();
          throw StoreFault(StoreFault::Kind::passing, "the download broke off");
        }
      });
      position_ = offset + static_cast<int64_t>(count);
      if (count < into.size()) {
        end_ = position_;
        reply_.reset();
      }
      return count;
    }

   private:
    size_t read_once(int64_t offset, std::span<char> into) {
      if (!reply_ || offset != position_) {
        reply_.reset();
        reply_ = source_->download(path_, offset);
      }
      return reply_ ? reply_->read(into) : 0;
    }

    std::shared_ptr<RcloneSource> source_;
    std::string path_;
    std::optional<HttpReply> reply_;
    int64_t position_ = 0;
    std::optional<int64_t> end_;
  };

  [[nodiscard]] std::string in_remote(const std::string& path) const {
    const size_t start = path.find_first_not_of('/', client_.remote().top.size());
    return start == std::string::npos ? "" : path.substr(start);
  }

  [[nodiscard]] boost::json::object arguments_for(const std::string& path, bool recurse) const {
    return {{"fs", client_.remote().fs},
            {"remote", in_remote(path)},
            {"_group", "listings"},  // or rclone 1.73 makes one for each call, which holds on to its reply
            {"opt", {{"recurse", recurse}, {"filesOnly", true}, {"noMimeType", true}}}};
  }

  // rclone gives all of a listing or an error, never a part.
  FileTree files_under(const std::string& folder, bool at_any_depth) {
    boost::json::array items;
    client_.persist(folder, [&] {
      ++lists_;
      try {
        items = std::move(client_.call("operations/list", arguments_for(folder, at_any_depth)).at("list").as_array());
      } catch (const StoreFault& fault) {
        if (at_any_depth || fault.kind != StoreFault::Kind::no_folder) throw;
      }
    });
    lists_ += (std::ssize(items) - 1) / client_.remote().files_per_page;
    if (!items.empty()) is_folder_ = true;
    const std::string start = join_path(in_remote(folder), "");
    FileTree tree(folder, {.is_folder = true});
    for (const boost::json::value& item : items) {
      const std::string_view path = item.at("Path").as_string();
      if (path.starts_with(start)) tree.add(path.substr(start.size()), status_in(item));
    }
    return tree;
  }

  // Empty at or past the file's end.
  std::optional<HttpReply> download(const std::string& path, int64_t offset) {
    ++statuses_;  // rclone asks for that first
    HttpReply reply = client_.download(in_remote(path), offset);
    ++reads_;
    int64_t size = 0;
    if (RE2::PartialMatch(reply.header("Content-Range").front(), R"(/(\d+)$)", &size) && offset >= size)
      return std::nullopt;
    if (reply.status() / 100 != 2) throw why_unreadable(path);
    return reply;
  }

  // rclone's file server answers 404 whatever the store said. A copy into its memory, stopped at once, tells the cause.
  StoreFault why_unreadable(const std::string& path) {
    ++statuses_;
    ++reads_;
    try {
      client_.call(
          "operations/copyfile",
          {{"srcFs", client_.remote().fs},
           {"srcRemote", in_remote(path)},
           {"dstFs", ":memory:probe"},
           {"dstRemote", "probe"},
           {"_config", {{"MaxTransfer", 1}, {"MultiThreadStreams", 0}, {"BufferSize", 0}, {"IgnoreTimes", true}}}});
    } catch (const StoreFault& fault) {
      if (!contains(fault.what(), "transfer limit reached")) return fault;
    }
    return {StoreFault::Kind::passing, "the store failed to send it"};
  }

  RcloneClient client_;
  std::atomic<bool> is_folder_ = false;  // the root has been seen to be one
  std::atomic<int64_t> lists_ = 0;
  std::atomic<int64_t> statuses_ = 0;
  std::atomic<int64_t> reads_ = 0;
};

}  // namespace

std::shared_ptr<Source> rclone_source(RcloneRemote remote) { return std::make_shared<RcloneSource>(std::move(remote)); }

}  // namespace sparkwatch
