#include "exporters/alertmanager_client.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "exporters/labels.hpp"

namespace sparkwatch {
namespace {

// The first line, without what an editor puts around it.
std::string read_secret(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::string secret;
  std::getline(file, secret);
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; secret.starts_with(kByteOrderMark)) {
    secret.erase(0, kByteOrderMark.size());
  }
  secret.erase(secret.find_last_not_of(" \t\r") + 1);
  if (secret.empty()) throw std::runtime_error(fmt::format("the first line of {} is empty", path));
  return secret;
}

void authenticate(CURL* request, const AlertmanagerPeer& peer) {
  if (!peer.password_file.empty()) {
    curl().easy_setopt(request, CURLOPT_USERNAME, peer.username.c_str());
    curl().easy_setopt(request, CURLOPT_PASSWORD, read_secret(peer.password_file).c_str());
  }
  if (!peer.bearer_token_file.empty()) {
    curl().easy_setopt(request, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl().easy_setopt(request, CURLOPT_XOAUTH2_BEARER, read_secret(peer.bearer_token_file).c_str());
  }
  if (!peer.ca_file.empty()) {
    curl().easy_setopt(request, CURLOPT_CAINFO, peer.ca_file.c_str());
    curl().easy_setopt(request, CURLOPT_CAPATH, nullptr);
  }
  if (!peer.cert_file.empty()) {
    curl().easy_setopt(request, CURLOPT_SSLCERT, peer.cert_file.c_str());
    curl().easy_setopt(request, CURLOPT_SSLKEY, peer.key_file.c_str());
  }
}

size_t discard(char* /*bytes*/, size_t size, size_t count, void* /*context*/) { return size * count; }

// The reply's body is left out, since a proxy's error page can quote the request's headers.
std::string refusal(long status) {
  const char* hint = "";
  if (status == 401 || status == 403) hint = "; check the credentials";
  if (status / 100 == 3 || status == 404 || status == 405) hint = "; the URL should be the one that its web page has";
  return fmt::format("it answered HTTP {}{}", status, hint);
}

}  // namespace

AlertmanagerClient::AlertmanagerClient() : connections_(curl().multi_init(), curl().multi_cleanup) {}

void AlertmanagerClient::post(const AlertmanagerPeer& peer, const std::string& alerts_json) {
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl().slist_append(nullptr, "Content-Type: application/json"), curl().slist_free_all);
  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(curl().easy_init(), curl().easy_cleanup);
  CURL* request = owner.get();
  curl().easy_setopt(request, CURLOPT_URL, (base_url(peer.url) + "/api/v2/alerts").c_str());
  curl().easy_setopt(request, CURLOPT_PROTOCOLS_STR, "http,https");
  curl().easy_setopt(request, CURLOPT_HTTPHEADER, headers.get());
  curl().easy_setopt(request, CURLOPT_USERAGENT, "sparkwatch");
  curl().easy_setopt(request, CURLOPT_POSTFIELDS, alerts_json.c_str());
  curl().easy_setopt(request, CURLOPT_TIMEOUT_MS, static_cast<long>(peer.timeout_ms));
  curl().easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
  curl().easy_setopt(request, CURLOPT_QUICK_EXIT, 1L);  // or a timeout would wait for a hung name lookup
  curl().easy_setopt(request, CURLOPT_WRITEFUNCTION, discard);
  curl().easy_setopt(request, CURLOPT_ERRORBUFFER, detail.data());
  authenticate(request, peer);

  if (const CURLcode result = perform(request); result != CURLE_OK) {
    throw std::runtime_error(detail[0] != '\0' ? detail.data() : curl().easy_strerror(result));
  }
  long status = 0;
  curl().easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 != 2) throw std::runtime_error(refusal(status));
}

CURLcode AlertmanagerClient::perform(CURL* request) {
  CURLM* connections = connections_.get();
  curl().multi_add_handle(connections, request);
  int running = 0;
  while (!interrupted_ && curl().multi_perform(connections, &running) == CURLM_OK && running > 0) {
    curl().multi_poll(connections, nullptr, 0, kSecondMs, nullptr);
  }
  int queued = 0;
  const CURLMsg* done = curl().multi_info_read(connections, &queued);
  const CURLcode result = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl().multi_remove_handle(connections, request);
  return result;
}

void AlertmanagerClient::interrupt() {
  interrupted_ = true;
  curl().multi_wakeup(connections_.get());
}

}  // namespace sparkwatch
