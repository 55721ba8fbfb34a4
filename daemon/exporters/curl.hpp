#pragma once

#include <curl/curl.h>

namespace sparkwatch {

// libcurl, loaded when it is first needed. Linking it would load some twenty-five libraries into every command, which
// takes as long as analysing a 20 MB log.
class Curl {
  struct Symbol {
    void* address;
    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };
  static Symbol find(const char* name);

 public:
  decltype(&curl_easy_init) easy_init = find("curl_easy_init");
  decltype(&curl_easy_setopt) easy_setopt = find("curl_easy_setopt");
  decltype(&curl_easy_getinfo) easy_getinfo = find("curl_easy_getinfo");
  decltype(&curl_easy_strerror) easy_strerror = find("curl_easy_strerror");
  decltype(&curl_easy_escape) easy_escape = find("curl_easy_escape");
  decltype(&curl_easy_cleanup) easy_cleanup = find("curl_easy_cleanup");
  decltype(&curl_multi_init) multi_init = find("curl_multi_init");
  decltype(&curl_multi_add_handle) multi_add_handle = find("curl_multi_add_handle");
  decltype(&curl_multi_perform) multi_perform = find("curl_multi_perform");
  decltype(&curl_multi_poll) multi_poll = find("curl_multi_poll");
  decltype(&curl_multi_wakeup) multi_wakeup = find("curl_multi_wakeup");
  decltype(&curl_multi_info_read) multi_info_read = find("curl_multi_info_read");
  decltype(&curl_multi_remove_handle) multi_remove_handle = find("curl_multi_remove_handle");
  decltype(&curl_multi_cleanup) multi_cleanup = find("curl_multi_cleanup");
  decltype(&curl_slist_append) slist_append = find("curl_slist_append");
  decltype(&curl_slist_free_all) slist_free_all = find("curl_slist_free_all");
  decltype(&curl_free) free = find("curl_free");
};

// Throws std::runtime_error if libcurl is not installed.
const Curl& curl();

}  // namespace sparkwatch
