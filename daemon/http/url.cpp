#include "http/url.hpp"

#include <memory>

#include "http/curl.hpp"

namespace sparkwatch {
namespace {

std::string adopt(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl().free);
  return text == nullptr ? "" : text;
}

}  // namespace

std::string url_escaped(std::string_view text) {
  return text.empty() ? "" : adopt(curl().easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

std::string url_escaped_path(std::string_view path) {
  std::string escaped;
  for (size_t slash = 0; (slash = path.find('/')) != std::string_view::npos; path.remove_prefix(slash + 1)) {
    escaped += url_escaped(path.substr(0, slash)) + '/';
  }
  return escaped + url_escaped(path);
}

std::string url_host(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl().url(), curl().url_cleanup);
  char* host = nullptr;
  curl().url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  curl().url_get(parsed.get(), CURLUPART_HOST, &host, 0);
  return adopt(host);
}

}  // namespace sparkwatch
