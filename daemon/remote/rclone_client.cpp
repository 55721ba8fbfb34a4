#include "remote/rclone_client.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "http/url.hpp"
#include "watcher/source.hpp"

namespace sparkwatch {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestOutage = 20s;
constexpr size_t kLargestReply = 256 * kMiB;  // a listing of about a million files
// rclone has its own, shorter limits on the store, and says nothing until a listing is complete.
constexpr int64_t kCallStallMs = 10 * kMinuteMs;
constexpr int64_t kDownloadStallMs = 2 * kMinuteMs;

}  // namespace

// Remotes with the same settings share one.
struct RcloneClient::Child {
  static std::shared_ptr<Child> with(const RcloneEnvironment& environment) {
    static std::mutex registry_mutex;
    static std::map<RcloneEnvironment, std::weak_ptr<Child>> registry;
    const std::scoped_lock lock(registry_mutex);
    std::erase_if(registry, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Child> child = registry[environment].lock();
    if (!child) registry[environment] = child = std::make_shared<Child>();
    return child;
  }

  std::mutex mutex;
  std::shared_ptr<RcloneProcess> process;
  std::optional<StoreFault> failure_to_start;
  Time next_start;
};

RcloneClient::RcloneClient(RcloneRemote remote)
    : remote_(std::move(remote)), child_(Child::with(remote_.environment)) {}

std::shared_ptr<RcloneProcess> RcloneClient::running_process() {
  const std::scoped_lock lock(child_->mutex);
  if (child_->process && !child_->process->has_ended()) return child_->process;
  if (child_->process) spdlog::warn("rclone has stopped; starting it again");
  child_->process.reset();
  if (std::chrono::steady_clock::now() < child_->next_start) throw StoreFault(*child_->failure_to_start);
  try {
    return child_->process = std::make_shared<RcloneProcess>(remote_.environment);
  } catch (const std::runtime_error& error) {
    child_->next_start = std::chrono::steady_clock::now() + 1s;
    throw StoreFault(child_->failure_to_start.emplace(StoreFault::Kind::passing, error.what()));
  }
}

HttpReply RcloneClient::send(HttpRequest request) {
  const std::shared_ptr<RcloneProcess> process = running_process();
  request.url.insert(0, process->url());
  request.username = RcloneProcess::kUser;
  request.password = process->password();
  try {
    return http_.send(request);
  } catch (const HttpError&) {
    const std::scoped_lock lock(mutex_);
    if (!interrupted_) process->kill();  // it is dead, or it hangs
    throw StoreFault(StoreFault::Kind::passing, "rclone stopped answering");
  }
}

boost::json::object RcloneClient::result_of(HttpReply reply) const {
  std::string body;
  try {
    body = reply.body(kLargestReply);
  } catch (const HttpReplyTooLarge&) {
    throw StoreFault(StoreFault::Kind::lasting,
                     "it holds over a million files; name the folder that has only the event logs");
  } catch (const HttpError&) {
    throw StoreFault(StoreFault::Kind::passing, "rclone stopped answering");
  }
  boost::json::error_code malformed;
  boost::json::value result = boost::json::parse(body, malformed);
  if (!result.is_object()) throw fault_from(body, remote_);
  if (const auto* error = result.get_object().if_contains("error"))
    throw fault_from(error->as_string().c_str(), remote_);
  return std::move(result.get_object());
}

boost::json::object RcloneClient::call(const std::string& method, const boost::json::object& arguments) {
  return result_of(send({.url = "/" + method, .json = boost::json::serialize(arguments), .stall_ms = kCallStallMs}));
}

HttpReply RcloneClient::download(const std::string& path_in_remote, int64_t offset) {
  HttpReply reply = send({.url = url_escaped_path(fmt::format("/[{}]/{}", remote_.fs, path_in_remote)),
                          .headers = {fmt::format("Range: bytes={}-", offset)},
                          .stall_ms = kDownloadStallMs});
  if (!reply.header("Content-Range").empty()) return reply;
  result_of(std::move(reply));
  throw StoreFault(StoreFault::Kind::lasting, "rclone cannot read it from an offset");
}

void RcloneClient::check_version() {
  if (version_checked_) return;
  const boost::json::object version = call("core/version", {});
  const boost::json::array& numbers = version.at("decomposed").as_array();
  if (numbers.at(0) == 1 && numbers.at(1).as_int64() < remote_.least_version) {
    throw StoreFault(StoreFault::Kind::lasting,
                     fmt::format("{} needs rclone 1.{} or later, not 1.{}; see https://rclone.org/install/",
                                 remote_.least_version_reason, remote_.least_version, numbers.at(1).as_int64()));
  }
  version_checked_ = true;
}

void RcloneClient::persist(const std::string& path, const std::function<void()>& attempt) {
  const Time first_attempt = std::chrono::steady_clock::now();
  for (int attempts = 1;; ++attempts) {
    try {
      check_version();
      attempt();
      const std::scoped_lock lock(mutex_);
      has_worked_ = true;
      failing_since_.reset();
      return;
    } catch (const StoreFault& fault) {
      if (!waits_out(fault, first_attempt, attempts)) throw SourceError(path, fault.what());
    }
  }
}

bool RcloneClient::waits_out(const StoreFault& fault, Time first_attempt, int attempts) {
  if (fault.kind == StoreFault::Kind::credentials) {
    try {
      call("fscache/clear", {});  // rclone reads a file of credentials only when it sets a remote up
    } catch (const StoreFault&) {
      return false;
    }
  }
  if (fault.kind != StoreFault::Kind::passing) return false;
  const Time now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (!failing_since_) failing_since_ = now;
  if (!has_worked_ || (attempts > 1 && now - std::min(first_attempt, *failing_since_) > kLongestOutage)) return false;
  return !interruption_.wait_for(lock, 50ms * (1 << std::min(attempts, 6)), [&] { return interrupted_; });
}

void RcloneClient::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = true;
  interruption_.notify_all();
  http_.interrupt();
}

}  // namespace sparkwatch
