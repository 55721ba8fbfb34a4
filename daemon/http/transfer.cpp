#include "http/transfer.hpp"

#include <arpa/inet.h>
#include <re2/re2.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <chrono>
#include <system_error>
#include <utility>

#include "http/url.hpp"
#include "model/text.hpp"

namespace sparkwatch {
namespace {

bool is_loopback_host(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

}  // namespace

HttpConnections::HttpConnections() : interruption_(eventfd(0, EFD_CLOEXEC)) {
  if (interruption_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

HttpConnections::~HttpConnections() { ::close(interruption_); }

HttpConnections::Multi HttpConnections::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return {curl_multi_init(), curl_multi_cleanup};
  Multi multi = std::move(idle_.back());
  idle_.pop_back();
  return multi;
}

void HttpConnections::give_back(Multi multi) {
  constexpr size_t kMostIdle = 16;
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < kMostIdle) idle_.push_back(std::move(multi));
}

void HttpConnections::wait(CURLM* multi, int most_ms) const {
  curl_waitfd interruption{.fd = interruption_, .events = CURL_WAIT_POLLIN};
  curl_multi_poll(multi, &interruption, 1, most_ms, nullptr);
}

void HttpConnections::interrupt() {
  interrupted_ = true;
  eventfd_write(interruption_, 1);
}

HttpTransfer::HttpTransfer(std::shared_ptr<HttpConnections> connections, const HttpRequest& request)
    : connections_(std::move(connections)),
      multi_(connections_->borrow()),
      headers_(curl_slist_append(nullptr, "User-Agent: sparkwatch"), curl_slist_free_all),
      easy_(curl_easy_init(), curl_easy_cleanup),
      stall_ms_(request.stall_ms) {
  if (!multi_ || !headers_ || !easy_) throw HttpError("libcurl could not be set up");
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  if (is_loopback_host(url_host(request.url))) set(CURLOPT_PROXY, "");
  for (const std::string& header : request.headers) curl_slist_append(headers_.get(), header.c_str());
  if (!request.json.empty()) {
    curl_slist_append(headers_.get(), "Content-Type: application/json");
    set(CURLOPT_COPYPOSTFIELDS, request.json.c_str());
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
  set_security(request);

  set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout_ms));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // or a timeout would wait for a hung name lookup
  set(CURLOPT_BUFFERSIZE, static_cast<long>(kMiB / 4));
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_ERRORBUFFER, error_.data());
  curl_multi_add_handle(multi_.get(), easy_.get());
}

HttpTransfer::~HttpTransfer() {
  curl_multi_remove_handle(multi_.get(), easy_.get());
  easy_.reset();
  connections_->give_back(std::move(multi_));
}

void HttpTransfer::set_security(const HttpRequest& request) {
  if (!request.password.empty()) {
    set(CURLOPT_USERNAME, request.username.c_str());
    set(CURLOPT_PASSWORD, request.password.c_str());
  }
  if (!request.ca_file.empty()) {
    set(CURLOPT_CAINFO, request.ca_file.c_str());
    set(CURLOPT_CAPATH, nullptr);
  }
  if (!request.cert_file.empty()) {
    set(CURLOPT_SSLCERT, request.cert_file.c_str());
    set(CURLOPT_SSLKEY, request.key_file.c_str());
  }
}

size_t HttpTransfer::on_header(char* bytes, size_t /*size*/, size_t count, void* context) {
  auto& transfer = *static_cast<HttpTransfer*>(context);
  transfer.made_progress_ = true;
  transfer.has_headers_ |= trimmed({bytes, count}).empty() && transfer.status() >= 200;
  return count;
}

size_t HttpTransfer::on_body(char* bytes, size_t /*size*/, size_t count, void* context) {
  auto& transfer = *static_cast<HttpTransfer*>(context);
  transfer.made_progress_ = true;
  const std::string_view fresh(bytes, count);
  const size_t taken = fresh.copy(transfer.room_.data(), transfer.room_.size());
  transfer.room_ = transfer.room_.subspan(taken);
  transfer.surplus_.append(fresh.substr(taken));
  return count;
}

void HttpTransfer::step() {
  int count = 0;
  if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) failure_ = "libcurl failed";
  const CURLMsg* done = curl_multi_info_read(multi_.get(), &count);
  if (done == nullptr) return;
  has_ended_ = done->data.result == CURLE_OK;
  if (has_ended_) return;
  failure_ = error_[0] != '\0' ? error_.data() : curl_easy_strerror(done->data.result);
  // A fault that lasts is logged once, if it reads the same each time.
  static const RE2 kTimeTaken(R"( after \d+ ms)");
  RE2::Replace(&failure_, kTimeTaken, "");
}

template <typename Condition>
void HttpTransfer::run_until(Condition is_met) {
  using std::chrono::steady_clock;
  steady_clock::time_point progress_at = steady_clock::now();
  while (!is_met() && !has_ended_) {
    if (connections_->is_interrupted()) failure_ = "the request was interrupted";
    if (!failure_.empty()) throw HttpError(failure_);
    step();
    if (std::exchange(made_progress_, false)) progress_at = steady_clock::now();
    if (is_met() || has_ended_ || !failure_.empty()) continue;
    if (steady_clock::now() - progress_at > std::chrono::milliseconds(stall_ms_)) {
      failure_ = "the request timed out: nothing came for " + format_duration(stall_ms_);
    } else {
      connections_->wait(multi_.get(), kSecondMs);
    }
  }
}

void HttpTransfer::await_headers() {
  run_until([this] { return has_headers_; });
  if (!has_headers_) throw HttpError("the reply ended inside its headers");
}

int HttpTransfer::status() const {
  long status = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::vector<std::string> HttpTransfer::header(const char* name) const {
  std::vector<std::string> values;
  curl_header* found = nullptr;
  while (curl_easy_header(easy_.get(), name, values.size(), CURLH_HEADER, -1, &found) == CURLHE_OK) {
    values.emplace_back(found->value);
  }
  return values;
}

size_t HttpTransfer::read(std::span<char> into) {
  const size_t held = surplus_.copy(into.data(), into.size(), surplus_start_);
  surplus_start_ += held;
  if (held == into.size()) return held;
  surplus_.clear();
  surplus_start_ = 0;
  room_ = into.subspan(held);
  run_until([this] { return room_.empty(); });
  return into.size() - std::exchange(room_, {}).size();
}

}  // namespace sparkwatch
