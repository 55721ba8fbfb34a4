#include "exporters/alerts/alertmanager_client.hpp"

#include <fmt/format.h>

#include <ctime>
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

// The reply's body is left out, since a proxy's error page can quote the request's headers.
std::string refusal(int status) {
  const char* hint = "";
  if (status == 401 || status == 403) hint = "; check the credentials";
  if (status / 100 == 3 || status == 404 || status == 405) hint = "; the URL should be the one that its web page has";
  return fmt::format("it answered HTTP {}{}", status, hint);
}

std::optional<Timestamp> date_of(const HttpReply& reply) {
  const std::vector<std::string> dates = reply.header("Date");
  std::tm time{};
  if (dates.empty() || strptime(dates.front().c_str(), "%a, %d %b %Y %T GMT", &time) == nullptr) return std::nullopt;
  return timegm(&time) * kSecondMs;
}

}  // namespace

std::optional<Timestamp> AlertmanagerClient::post(const AlertmanagerPeer& peer, const std::string& alerts_json) {
  HttpRequest request{.url = base_url(peer.url) + "/api/v2/alerts",
                      .json = alerts_json,
                      .username = peer.username,
                      .ca_file = peer.ca_file,
                      .cert_file = peer.cert_file,
                      .key_file = peer.key_file,
                      .timeout_ms = peer.timeout_ms,
                      .stall_ms = peer.timeout_ms};
  if (!peer.password_file.empty()) request.password = read_secret(peer.password_file);
  if (!peer.bearer_token_file.empty()) {
    request.headers.push_back("Authorization: Bearer " + read_secret(peer.bearer_token_file));
  }
  HttpReply reply = http_.send(request);
  if (reply.status() / 100 != 2) throw std::runtime_error(refusal(reply.status()));
  reply.body(kMiB);  // so that the connection is kept
  return date_of(reply);
}

}  // namespace sparkwatch
